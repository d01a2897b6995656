"""What a scorer's name in a target stands for: a built-in kind with its settings, or a user's rule."""

from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.scorers.base import NeuralScorer, Scorer
from gradatim.scoring.scorers.chain import Chain
from gradatim.scoring.scorers.registry import built_in_scorers
from gradatim.scoring.scorers.reverse import Reverse
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus_plan import CorpusPlan
from gradatim.workflow.jobs.machine import gpus_for
from gradatim.workflow.jobs.user_files import UserFiles
from gradatim.workflow.jobs.user_rules import UserRules
from gradatim.workflow.settings.config import Settings

# This ending makes a name for any scorer's opposite order.
HARD_FIRST = "-reversed"


class ScorerPlan:
    def __init__(
        self, settings: Settings, corpora: CorpusPlan, files: UserFiles, user_rules: UserRules
    ) -> None:
        self._scorers = {**built_in_scorers(), **settings.scorers}
        self._settings, self._corpora, self._files, self._user_rules = (
            settings,
            corpora,
            files,
            user_rules,
        )

    def __getitem__(self, name: str) -> Scorer:
        return self._scorers[name]

    def get(self, name: str) -> Scorer | None:
        return self._scorers.get(name)

    def raw_scores(self, corpus: str, scorer: str) -> str:
        """The path of a scorer's raw scores. It stops at a name that nothing defines."""
        self._corpora[corpus]
        path = paths.RAW_SCORES.format(corpus=corpus, scorer=scorer)
        if self._user_rules.writes(path):
            self._user_rules.expire_if_changed(path)
        elif scorer not in self._scorers:
            if not scorer.endswith(HARD_FIRST):
                raise InputError(
                    f"{unknown('scorer', scorer, self._scorers)} Add your own under `scorers:` in "
                    "config.yaml, or as a rule in rules.smk."
                )
            self.raw_scores(corpus, scorer.removesuffix(HARD_FIRST))
            self._scorers[scorer] = Reverse(of=scorer.removesuffix(HARD_FIRST))
        return path

    def kind(self, corpus: str, scorer: str) -> str | None:
        """The kind whose rule makes these scores, or None if a user's rule does."""
        return (
            None if self._user_rules.writes(self.raw_scores(corpus, scorer)) else self[scorer].kind
        )

    def table(self, corpus: str, scorer: str) -> str:
        """The table of text or of pieces that a built-in scorer reads."""
        self.raw_scores(corpus, scorer)
        self[scorer].check_installed()
        return (paths.PIECES if self[scorer].reads_pieces() else paths.TRAIN).format(corpus=corpus)

    def used_scores(self, corpus: str, scorer: str) -> dict[str, str]:
        """The ranked scores of the other scorers that this one is made from."""
        self._refuse_cycles([scorer])
        return self._ranked(corpus, self[scorer].scorers_used())

    def kept_share(self, corpus: str, scorer: str) -> float:
        """The share of the pairs that training and sorted text may use: all, unless a chain filters."""
        chain = self[scorer] if self.kind(corpus, scorer) else None
        return chain.keep / 100 if isinstance(chain, Chain) else 1.0

    def table_columns(self, corpus: str) -> dict[str, str]:
        return self._ranked(corpus, self._settings.table)

    def files(self, name: str) -> list[str]:
        return [self._files.found(path, f"scorers.{name}") for path in self[name].files()]

    def shard_count(self, name: str) -> int:
        """The number of shard jobs of a scorer that fans out, or 0 if one job does it all."""
        scorer = self.get(name)
        return scorer.shards if scorer and scorer.shards > 1 else 0

    def gpus(self, name: str) -> int:
        scorer = self.get(name)
        return gpus_for(scorer.device) if isinstance(scorer, NeuralScorer) else 0

    def timings(self, corpus: str, scorer: str) -> list[str]:
        """The files that say how long these scores, and those that they are made from, took to make."""
        if self.kind(corpus, scorer) is None:
            return [paths.USER_TIMING.format(corpus=corpus, scorer=scorer)]
        used = (self.timings(corpus, name) for name in self.used_scores(corpus, scorer))
        return sorted({self.raw_scores(corpus, scorer)}.union(*used))

    def _ranked(self, corpus: str, names: list[str]) -> dict[str, str]:
        return {name: paths.SCORES.format(corpus=corpus, scorer=name) for name in names}

    def _refuse_cycles(self, chain: list[str]) -> None:
        last = self.get(chain[-1])
        for name in last.scorers_used() if last else ():
            if name in chain:
                raise InputError(
                    f"scorers.{name} is made from itself: {' from '.join([*chain, name])}."
                )
            self._refuse_cycles([*chain, name])

"""Answers the rules' questions: what a name in a target means, and what each job needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.scorers.settings import BUILT_IN, Reverse, Scorer, SidedScorer, TorchScorer
from gradatim.workflow.code_digest import code_digest
from gradatim.workflow.commands import scorer_module
from gradatim.workflow.jobs.machine import gpus_for
from gradatim.workflow.jobs.user_files import UserFiles, as_inputs, refuse_overwriting
from gradatim.workflow.settings.config import Settings
from gradatim.workflow.settings.corpora import Corpus, catalogue

# An input that cannot exist, which takes a built-in rule out of the running. With `ruleorder` it
# would quietly stand in whenever the user's rule lacked an input.
LEFT_TO_ANOTHER = "data/(left to another rule)"
# These endings make a name for any corpus's other direction, and any scorer's opposite order.
REVERSE, HARD_FIRST = "-reverse", "-reversed"


class Plan:
    def __init__(self, settings: Settings, user_rule_writes: Callable[[str], bool]) -> None:
        self.settings = settings
        self.scorers: dict[str, Scorer] = {**BUILT_IN, **settings.scorers}
        self._user_rule_writes = user_rule_writes
        self.files = UserFiles(user_rule_writes)
        self._corpora = dict(settings.corpora)

    def is_reverse(self, name: str) -> bool:
        return name.endswith(REVERSE) and name not in self._corpora

    def _forward(self, name: str) -> str:
        return name.removesuffix(REVERSE) if self.is_reverse(name) else name

    def corpus(self, name: str) -> Corpus:
        """A reversed corpus is read as its original is, and its sides are swapped last."""
        name = self._forward(name)
        if name not in self._corpora:
            ready = [known for known, entry in catalogue().items() if "languages" in entry]
            if name not in ready:
                raise InputError(
                    f"{unknown('corpus', name, {*ready, *self._corpora})} "
                    "Add your own under `corpora:` in config.yaml."
                )
            self._corpora[name] = Corpus.model_validate({"based_on": name})
        return self._corpora[name]

    def corpus_data(self, name: str) -> str:
        return self.corpus(name).model_dump_json(include=set(CorpusData.model_fields))

    def credits(self, name: str) -> dict[str, Any]:
        return self.corpus(name).model_dump(include={"title", "licence", "citation", "synthetic"})

    def monolingual(self, name: str) -> dict[str, str]:
        """The file on disk for each that the corpus names."""
        texts = () if self.is_reverse(name) else self.corpus(name).monolingual
        if texts and not self.is_reverse(name + REVERSE):
            raise InputError(
                f"back-translating for {name} needs the name {name}{REVERSE}. Rename that corpus."
            )
        return {text: self.files.found(text, f"corpora.{name}.monolingual") for text in texts}

    def corpus_paths(self, name: str) -> dict[str, str]:
        """The file on disk for each location that the corpus's entries name."""
        corpus, name = self.corpus(name), self._forward(name)
        remote = corpus.remote_files()
        verified = {
            location: f"data/{name}/verified/{file}" for location, (file, _) in remote.items()
        }
        return {
            location: self.files.found(verified.get(location, location), f"corpora.{name}.{part}")
            for part, entry in corpus.entries()
            for location in entry.locations()
        }

    def corpus_inputs(self, name: str) -> list[str]:
        paths = self.corpus_paths(name).values()
        refuse_overwriting(Path("data", name), paths)
        return as_inputs(paths)

    def download(self, corpus: str, file: str) -> str:
        downloads = dict(self.corpus(corpus).remote_files().values())
        if file not in downloads:
            raise InputError(f"{corpus}: {unknown('download', file, downloads)}")
        return downloads[file].model_dump_json()

    def mirrored(self, corpus: str, file: str) -> str:
        """Where the mirror may hold a download: under the corpus's name, or the one it builds on."""
        mirror = self.settings.mirror_folder()
        if mirror is None:
            return ""
        base = self.corpus(corpus).based_on
        own = mirror / corpus / file
        return str(mirror / base / file if base and not own.exists() else own)

    def raw_scores(self, corpus: str, scorer: str) -> str:
        self.corpus(corpus)
        path = f"data/{corpus}/raw_scores/{scorer}.parquet"
        if scorer not in self.scorers and not self._user_rule_writes(path):
            if scorer.endswith(HARD_FIRST):
                self.raw_scores(corpus, scorer.removesuffix(HARD_FIRST))
                self.scorers[scorer] = Reverse(of=scorer.removesuffix(HARD_FIRST))
                return path
            raise InputError(
                f"{unknown('scorer', scorer, self.scorers)} Add your own under `scorers:` in config.yaml, "
                "or as a rule in rules.smk."
            )
        return path

    def scorer_inputs(self, corpus: str, scorer: str, kind: str) -> list[str]:
        """The table that the built-in rule for `kind` reads, then its other inputs."""
        path = self.raw_scores(corpus, scorer)
        if self._user_rule_writes(path) or self.scorers[scorer].kind != kind:
            return [LEFT_TO_ANOTHER]
        self.scorers[scorer].check_installed()
        table = "pieces" if self.scorers[scorer].reads_pieces() else "train"
        self._refuse_cycles([scorer])
        others = [
            f"data/{corpus}/scores/{name}.parquet" for name in self.scorers[scorer].scorers_used()
        ]
        return [f"data/{corpus}/{table}.parquet", *others, *as_inputs(self.scorer_files(scorer))]

    def page_inputs(self, corpus: str) -> list[str]:
        """Of a corpus's page. A user's own reports/NAME.html has the same form."""
        if any(self._user_rule_writes(f"reports/{corpus}.{ending}") for ending in ("html", "json")):
            return [LEFT_TO_ANOTHER]
        scores = (f"scores/{name}.parquet" for name in self.settings.table)
        names = "train.parquet", "rejected.parquet", "summary.json", *scores
        return [f"data/{corpus}/{name}" for name in names]

    def _refuse_cycles(self, chain: list[str]) -> None:
        for name in self.scorers[chain[-1]].scorers_used() if chain[-1] in self.scorers else ():
            if name in chain:
                raise InputError(
                    f"scorers.{name} is made from itself: {' from '.join([*chain, name])}."
                )
            self._refuse_cycles([*chain, name])

    def scorer_files(self, name: str) -> list[str]:
        files = self.scorers[name].files() if name in self.scorers else []
        return [self.files.found(path, f"scorers.{name}") for path in files]

    def scorer(self, name: str) -> str:
        return self.scorers[name].model_dump_json() if name in self.scorers else "null"

    def scorer_kind(self, name: str) -> str:
        return self.scorers[name].kind if name in self.scorers else ""

    def scorer_code(self, name: str) -> str:
        return code_digest(scorer_module(self.scorer_kind(name)))

    def score_shards(self, name: str) -> int:
        """The shard jobs of a scorer that fans out; 0 if one job does it all."""
        scorer = self.scorers.get(name)
        return scorer.shards if isinstance(scorer, SidedScorer) and scorer.shards > 1 else 0

    def scorer_gpus(self, name: str) -> int:
        scorer = self.scorers.get(name)
        return gpus_for(scorer.device) if isinstance(scorer, TorchScorer) else 0

    def timings(self, corpus: str, scorer: str) -> list[str]:
        """The Snakemake benchmark files that say how long these scores took to make."""
        if self._user_rule_writes(self.raw_scores(corpus, scorer)):
            return [f"data/{corpus}/timings/{scorer}.tsv"]
        self._refuse_cycles([scorer])
        used = (self.timings(corpus, name) for name in self.scorers[scorer].scorers_used())
        count = self.score_shards(scorer)
        jobs = ["", *[".fit"] * bool(count), *(f".{n}-of-{count}" for n in range(1, count + 1))]
        return sorted({f"data/{corpus}/logs/score-{scorer}{job}.tsv" for job in jobs}.union(*used))

"""Where a corpus's subwords come from: learned, the user's own, or a starting model's."""

from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus_plan import CorpusPlan
from gradatim.workflow.jobs.run_plan import RunPlan
from gradatim.workflow.jobs.user_files import UserFiles
from gradatim.workflow.settings.config import Settings


class SubwordPlan:
    def __init__(
        self, settings: Settings, corpora: CorpusPlan, runs: RunPlan, files: UserFiles
    ) -> None:
        self._given, self._corpora = settings.subwords, corpora
        self._runs, self._files = runs, files

    def settings(self, corpus: str) -> dict[str, Any]:
        if start := self._runs.start(corpus):
            return {"joint": start.has_joint_subwords}
        preset, given = self._runs.preset(corpus), self._given
        if isinstance(given.model, dict) and self._corpora.is_reverse(corpus):
            return {"model": {"source": given.model["target"], "target": given.model["source"]}}
        if given.model:
            return {"model": given.model}
        learning = {"size": preset.subwords, "joint": preset.joint, "sample": given.sample}
        return learning | given.model_dump(exclude_unset=True, exclude={"model"})

    def own_files(self, corpus: str) -> list[str]:
        """The files of the user's SentencePiece models."""
        given = self._given.model or {}
        names = [given] if isinstance(given, str) else list(given.values())
        for name in names:
            path = Path(name).expanduser().resolve()
            if path.parent == Path(paths.CORPUS.format(corpus=corpus)).resolve() and path.match(
                "subwords*.model"
            ):
                raise InputError(
                    f"subwords.model: {name} is where gradatim writes its own copy, and would be "
                    "overwritten. Move that file to another folder."
                )
        return [self._files.found(name, "subwords.model") for name in names]

    def models(self, corpus: str) -> list[str]:
        is_joint = self.settings(corpus).get("joint", len(self.own_files(corpus)) == 1)
        models = [paths.SUBWORDS] if is_joint else [paths.SUBWORDS, paths.TARGET_SUBWORDS]
        return [each.format(corpus=corpus) for each in models]

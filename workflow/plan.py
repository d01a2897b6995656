"""Answers the rules' questions: what a name in a target means, and what each job needs."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from scoring.corpus.settings import PARTS, CorpusData
from scoring.errors import InputError, unknown
from scoring.scorers.settings import BUILT_IN, Scorer
from workflow.corpora import Corpus, catalogue
from workflow.settings import Settings

POWERS = {"linear": 1.0, "sqrt": 2.0}
_ROOT = re.compile(r"root-?([1-9]\d?)(?:-(\d+))?")
_LARGEST_HASHED_BYTES = 64 << 20


class Plan:
    def __init__(self, settings: Settings, user_rule_writes: Callable[[str], bool]) -> None:
        self.settings = settings
        self.scorers: dict[str, Scorer] = {**BUILT_IN, **settings.scorers}
        self._user_rule_writes = user_rule_writes
        self._corpora = dict(settings.corpora)

    def corpus(self, name: str) -> Corpus:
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

    def credits(self, name: str) -> str:
        return self.corpus(name).model_dump_json(
            include={"title", "licence", "citation", "synthetic"}
        )

    def corpus_paths(self, name: str) -> dict[str, str]:
        """The file on disk for each location that the corpus's entries name."""
        corpus = self.corpus(name)
        remote = corpus.remote_files()
        paths = {}
        for part, entry in corpus.entries():
            for location in entry.locations():
                path = (
                    f"data/{name}/verified/{remote[location][0]}"
                    if location in remote
                    else location
                )
                paths[location] = str(Path(path).expanduser())
                if not self._is_built(paths[location]) and not Path(paths[location]).is_file():
                    raise InputError(
                        f"corpora.{name}.{part}: there is no file {location} "
                        f"(looked for {Path(paths[location]).absolute()})."
                    )
        return paths

    def corpus_inputs(self, name: str) -> list[str]:
        paths = set(self.corpus_paths(name).values())
        folder, inputs = Path("data", name), {Path(path).resolve() for path in paths}
        prepared_before = (folder / "logs/prepare.log").exists() or (
            folder / "rejected.parquet"
        ).exists()
        # Snakemake deletes a job's outputs before it starts, and train.parquet is a common name.
        for table in (folder / f"{part}.parquet" for part in PARTS):
            if table.resolve() in inputs or (table.exists() and not prepared_before):
                raise InputError(
                    f"{table} is where gradatim writes its own table, and would be overwritten. "
                    "Move that file to another folder, or give the corpus another name."
                )
        # Snakemake takes braces for wildcards, so such files are watched by fingerprint alone.
        return sorted(path for path in paths if "{" not in path)

    def fingerprints(self, name: str) -> list[str]:
        """These change with the user's files, even when a file is replaced by an older one."""
        marks = []
        for path in map(Path, self.corpus_paths(name).values()):
            if self._is_built(str(path)):
                continue
            status = path.stat()
            if status.st_size > _LARGEST_HASHED_BYTES:
                marks.append(f"{status.st_size} {status.st_mtime_ns}")
            else:
                marks.append(hashlib.sha256(path.read_bytes()).hexdigest())
        return marks

    def _is_built(self, path: str) -> bool:
        ours = re.fullmatch(r"data/(demo/generated\.tsv|[^/]+/verified/[^/]+)", path)
        return bool(ours) or self._user_rule_writes(path)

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
            raise InputError(
                f"{unknown('scorer', scorer, self.scorers)} Add your own under `scorers:` in config.yaml, "
                "or as a rule in rules.smk."
            )
        return path

    def scorer_input(self, corpus: str, scorer: str, kind: str) -> str:
        """The table that the built-in rule for `kind` reads.

        If the scores are another rule's to write, this is a file that cannot exist, which takes the
        built-in out of the running. With `ruleorder` it would quietly stand in whenever the user's
        rule lacked an input.
        """
        path = self.raw_scores(corpus, scorer)
        if self._user_rule_writes(path) or self.scorers[scorer].kind != kind:
            return f"data/{corpus}/(left to another rule)"
        by_piece = getattr(self.scorers[scorer], "unit", None) == "piece"
        return f"data/{corpus}/{'pieces' if by_piece else 'train'}.parquet"

    def scorer(self, name: str) -> str:
        return self.scorers[name].model_dump_json() if name in self.scorers else "null"

    def pacing(self, name: str) -> str:
        """Without `curriculum.steps`, the training job takes T from its baseline."""
        root = _ROOT.fullmatch(name)
        if name not in POWERS and not root:
            raise InputError(
                f"{unknown('pacing', name, [*POWERS, 'root-3'])} root-P takes any power; root-1-5 is 1.5."
            )
        curriculum = self.settings.curriculum
        power = float(f"{root[1]}.{root[2] or 0}") if root else POWERS[name]
        return json.dumps(
            {"power": power, "initial": curriculum.initial, "steps": curriculum.steps or 1}
        )

    def recipe(self, corpus: str) -> str:
        """Names the folder of runs with these training settings, so that others' runs are kept."""
        preset, training = self.settings.training(self.corpus(corpus).preset)
        return f"{preset}-{hashlib.sha256(json.dumps(asdict(training)).encode()).hexdigest()[:8]}"

    def training(self, corpus: str, recipe: str) -> str:
        if recipe != self.recipe(corpus):
            raise InputError(
                f"the runs in {recipe} have other settings; the present ones give {self.recipe(corpus)}."
            )
        return json.dumps(asdict(self.settings.training(self.corpus(corpus).preset)[1]))

    def run_folders(self, corpus: str, scorer: str, pacing: str) -> dict[str, list[str]]:
        self.raw_scores(corpus, scorer)
        self.pacing(pacing)
        split = self.corpus(corpus).split
        for part in ("dev", "test"):
            if getattr(split, part) == 0 and not getattr(self.corpus(corpus), part):
                raise InputError(
                    f"corpora.{corpus}.split.{part} is 0, but training needs a {part} set."
                )
        return {
            arm: [
                f"data/{corpus}/runs/{self.recipe(corpus)}/{folder}/seed-{seed}"
                for seed in self.settings.seeds
            ]
            for arm, folder in {"baseline": "baseline", "curriculum": f"{scorer}_{pacing}"}.items()
        }

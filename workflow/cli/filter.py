"""`gradatim filter`: turns its arguments into a corpus and a way to cut it."""

from pathlib import Path
from typing import Any

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.languages import find_languages, names_language, side_labels
from gradatim.scoring.corpus.readers.columns import UnnamedColumns
from gradatim.scoring.corpus.readers.entry import read_entry
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.saved import fitted_scorer
from gradatim.scoring.storage.files import SIDES, read_json
from gradatim.workflow.api.direct_scoring import named_scorer
from gradatim.workflow.filtering.folder import NUMBERS
from gradatim.workflow.filtering.run import Filtering, filter_corpus
from gradatim.workflow.settings.config import load_settings

DEFAULT_SCORER = "embedding-fast"


def filter(
    files: list[Path],
    languages: list[str],
    output: Path,
    scorer: str | None,
    model: str | None,
    keep: float | None,
    like: Path | None,
    near_duplicates: bool,
    **reading: Any,
) -> None:
    if like is None:
        chosen = named_scorer(scorer or DEFAULT_SCORER, {"model": model} if model else {})
        filtering = Filtering(chosen, keep, drops_near_duplicates=near_duplicates)
    elif scorer or model or keep:
        raise InputError(
            "--like sets the scorer and the cut, so leave out --scorer, --model and --keep."
        )
    elif not (like / NUMBERS).exists():
        raise InputError(f"{like} is not the folder of a finished filter.")
    else:
        earlier = read_json(like / NUMBERS)
        saved = like / earlier["fitted"]
        filtering = Filtering(fitted_scorer(saved), None, earlier["cut"], saved, near_duplicates)
    given = {key: value for key, value in reading.items() if value is not None}
    corpus = _corpus(files, languages, given)
    if like and list(corpus.languages) != earlier["corpus"]["languages"]:
        raise InputError(f"{like} is for --languages {' '.join(earlier['corpus']['languages'])}.")
    filter_corpus(corpus, filtering, output)


def _corpus(files: list[Path], languages: list[str], reading: dict[str, Any]) -> CorpusData:
    if len(files) > 2:
        raise InputError(
            "give one file of pairs, or two aligned files. --like repeats a cut on more."
        )
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is not a file.")

    def corpus_of(**entry: Any) -> CorpusData:
        corpus = {"languages": languages, "train": entry | reading, "split": {"dev": 0, "test": 0}}
        return load_settings({"corpora": {"input": corpus}}).corpora["input"]

    keys = side_labels((languages[0], languages[1]))
    if len(files) == 2:
        corpus = corpus_of(**dict(zip(keys, map(str, files), strict=True)))
        endings = tuple(Source(file, file.name).extension for file in files)
        if find_languages(endings, corpus.languages) == (1, 0):
            return corpus_of(**dict(zip(keys, map(str, files[::-1]), strict=True)))
        return corpus
    corpus = corpus_of(file=str(files[0]))
    try:
        _first_row(corpus)
    except UnnamedColumns as error:
        if error.count != 2:
            raise InputError(
                f"{files[0]} has {error.count} columns, and no header names the languages. List them in "
                f"file order, as in --columns skip {' '.join(keys)}."
            ) from None
        corpus = corpus_of(file=str(files[0]), columns=keys)
        first = _first_row(corpus)
        if any(names_language(cell, code) for cell in first for code in corpus.languages):
            raise InputError(
                f"{files[0]} starts with {list(first)}, which looks like a header for other languages. "
                f"If the columns are right, add --columns {' '.join(keys)}."
            ) from None
    return corpus


def _first_row(corpus: CorpusData) -> tuple[str, ...]:
    entry = corpus.train[0]
    reading = read_entry(entry, corpus.languages, {name: Path(name) for name in entry.locations()})
    return next(reading.blocks).select(SIDES).row(0)

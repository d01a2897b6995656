"""Fits `domain`'s classifier to the user's sample and part of the corpus, and scores pairs with it."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array, vstack

from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.models.domain_classifier import DomainClassifier, Ngrams
from gradatim.scoring.scorers.domain import Domain
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import sample_by_hash, text_hashes
from gradatim.scoring.storage.tables import row_count
from gradatim.scoring.text.hashed_ngrams import hashed_ngrams

MOST_FITTED = 200_000  # pairs of the corpus, and sentences of each sample
STRETCH_ROWS = 200  # a larger corpus is read in stretches, so that pairs keep their neighbours
# A sample is in the wrong language if the other side knows this many times more of its n-grams.
SWAPPED = 1.5
_CLASSIFIER = "classifier.safetensors"


def fit(settings: Domain, pairs: Pairs) -> None:
    files = settings.sample_files()
    sample: Ngrams = {
        side: _sampled(pairs.sentences_in(path, side)) for side, path in files.items()
    }
    corpus = _part_of_corpus(pairs)
    for side, path in files.items():
        _check_side(path, side, sample[side], corpus)
    classifier = DomainClassifier.self_trained(sample, corpus, settings.in_context)
    save_file(dict(classifier.tables), pairs.fitted / _CLASSIFIER)


def block_scorer(pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
    classifier = DomainClassifier(load_file(pairs.fitted / _CLASSIFIER))
    return lambda block: pl.DataFrame({"difficulty": classifier.distances(_ngrams(block))})


def _ngrams(block: pl.DataFrame) -> Ngrams:
    return {side: hashed_ngrams(block[side]) for side in SIDES}


def _sampled(blocks: Iterator[pl.Series]) -> csr_array:
    hashed = (
        pl.DataFrame({"text": lines, "hash": text_hashes(lines, "domain sample", 0)})
        for lines in blocks
    )
    return hashed_ngrams(sample_by_hash(hashed, MOST_FITTED)["text"])


def _part_of_corpus(pairs: Pairs) -> Ngrams:
    share = MOST_FITTED / row_count(pairs.table)

    def some(rows: Rows, block: pl.DataFrame) -> Ngrams:
        return _ngrams(block.filter(rows // STRETCH_ROWS * share % 1 < share))

    blocks = list(pairs.map(some, *SIDES))
    return {side: vstack([block[side] for block in blocks], format="csr") for side in SIDES}


def _check_side(path: Path, side: str, sample: csr_array, corpus: Ngrams) -> None:
    known = {name: (sample @ (rows.sum(axis=0) > 0)).sum() for name, rows in corpus.items()}
    other = next(name for name in SIDES if name != side)
    if known[other] > SWAPPED * known[side]:
        raise InputError(
            f"{path} is given as a sample of the {side}, but its words are the {other}'s. "
            f"Name it as `sample: {{{other}: FILE}}`."
        )
    if not known[side]:
        raise InputError(f"{path} shares no word with the corpus's {side}. Check its language.")

"""The tables that evaluation reads: one for the corpus's own test set, and one for each named one.

They are made apart from train, dev and test, so that adding a test set changes no model.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.cleaning.entry_checks import EntryChecks
from gradatim.scoring.corpus.cleaning.rules import with_text_normalised
from gradatim.scoring.corpus.documents import documents_of
from gradatim.scoring.corpus.readers.entry import tidy
from gradatim.scoring.corpus.readers.parts import read_held_out
from gradatim.scoring.corpus.readers.references import with_other_references
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import map_table, read_table
from gradatim.scoring.text.words import sentence_keys

_COLUMNS = (*SIDES, OTHER_REFERENCES, "origin", "line", "document", "in_train")
_NO_OTHERS = pl.lit([], pl.List(pl.String)).alias(OTHER_REFERENCES)


def own_test_set(test: Path, corpus: CorpusData, paths: Mapping[str, Path]) -> pl.DataFrame:
    """The prepared test table, with its documents. Preparing has dealt with its overlap with train."""
    pairs = read_table(test)
    if OTHER_REFERENCES not in pairs:
        pairs = pairs.with_columns(_NO_OTHERS)
    return pairs.with_columns(documents_of(pairs, corpus, paths), in_train=False).select(_COLUMNS)


def named_test_set(
    corpus: CorpusData, paths: Mapping[str, Path], train: Path, reverse: bool = False
) -> pl.DataFrame:
    """Reads the entries in `corpus.test`, and marks the pairs that share a sentence with `train`."""
    blocks = []
    for reading in read_held_out(corpus, paths, "test"):
        checks = EntryChecks(reading, "test", corpus.languages)
        for block in reading.blocks:
            blocks.append(with_other_references(tidy(block, reading.unescape)))
            checks.add(blocks[-1])
        for warning in [*reading.warnings, *checks.warnings()]:
            print(f"Warning: {warning}", file=sys.stderr)
    pairs = pl.concat(blocks)
    if corpus.clean.normalise:
        pairs = with_text_normalised(pairs)
    if reverse:  # the other references translate the source, and are of no use
        pairs = pairs.with_columns(_NO_OTHERS, source="target", target="source")
    pairs = pairs.with_columns(
        documents_of(pairs, corpus, paths),
        in_train=_in_train(pairs, train) if corpus.clean.overlap else False,
    )
    if pairs["in_train"].all():
        raise InputError(f"{pairs['origin'][0]} is no test set: all its pairs are in train.")
    return pairs.select(_COLUMNS)


def _in_train(pairs: pl.DataFrame, train: Path) -> pl.Series:
    rows = pairs.with_row_index("row")
    targets = rows.select("row", target=pl.concat_list("target", OTHER_REFERENCES))
    held = {"source": rows, "target": targets.explode("target", empty_as_null=False)}
    keys = {side: sentence_keys(held[side][side]) for side in SIDES}

    def seen(block: pl.DataFrame) -> pl.Series:
        is_seen = {side: keys[side].is_in(sentence_keys(block[side]).implode()) for side in SIDES}
        return pl.concat(held[side]["row"].filter(is_seen[side]) for side in SIDES)

    return rows["row"].is_in(pl.concat(map_table(seen, train, *SIDES)).implode())

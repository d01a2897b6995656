"""Test sentences stay out of train however they are spelt, and a tiny file cannot fill the memory."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

HELD_OUT = [("C'est l'heure du dîner.", "It's time for the final dinner.")]


@pytest.mark.parametrize(
    "spelt",
    [
        "It&apos;s time for the final dinner.",
        "It &amp;apos;s time for the final dinner .",
        "It & # 39 ; s time for the final dinner",
        "It\u02bcs time for the final dinner.",
        "It's time for the \ufb01nal dinner.",
    ],
)
def test_another_spelling_of_a_test_sentence_is_overlap(prepare, aligned, write, demo_pairs, spelt):
    rows = [("fr", "en"), ("Voici le repas du soir.", spelt), *demo_pairs[:20]]
    table = write("a.tsv", "".join(f"{source}\t{target}\n" for source, target in rows))
    assert prepare({"file": table, "unescape": False}, test=aligned(HELD_OUT, "test")).reasons == [
        (2, "overlap")
    ]


def test_leaks_that_the_settings_allow_are_told(prepare, aligned, demo_pairs):
    train, test = aligned(demo_pairs[:100]), aligned(demo_pairs[95:115], "test")
    (warning,) = prepare(train, test=test, clean=False).warnings
    assert warning.startswith("`clean.overlap` is off, and 25.0% of test sources")
    (warning,) = prepare(train, dev=test, test=test).warnings
    assert warning.startswith("100.0% of the test set is also in dev")
    assert not prepare(train, dev=aligned(demo_pairs[200:220], "dev"), test=test).warnings


@pytest.mark.parametrize(
    "text, rows", [("a" * 900_000, 200_000), ("a", 30_000_000)], ids=["long", "many"]
)
@pytest.mark.parametrize("nested", [False, True])
def test_a_parquet_file_that_expands_hugely_is_refused_in_little_memory(
    tmp_path, text, rows, nested
):
    column = pa.DictionaryArray.from_arrays(np.zeros(rows, dtype=np.int8), [text])
    table = pa.table({"fr": column, "en": column})
    table = pa.table({"translation": table.to_struct_array()}) if nested else table
    options = {"compression": "zstd", "store_schema": False, "write_statistics": False}
    pq.write_table(table, tmp_path / "a.parquet", dictionary_pagesize_limit=1 << 30, **options)
    program = """
from pathlib import Path
from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.corpus.settings import CorpusData
corpus = CorpusData(languages=["fr", "en"], train="a.parquet")
prepare_corpus(corpus, {"a.parquet": Path("a.parquet")}, Path("out"))
"""
    limited = ["prlimit", f"--data={2 << 30}", "--cpu=20", sys.executable, "-c", program]
    done = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True)
    assert "InputError: a.parquet unpacks to more than" in done.stderr

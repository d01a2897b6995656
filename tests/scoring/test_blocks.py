"""Where blocks, buckets and shards happen to end changes no result."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradatim.scoring.corpus.encode import encode_pairs
from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.corpus.subwords import learn_subwords
from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.curriculum.shard_writer import write_shards
from gradatim.scoring.errors import InputError
from gradatim.scoring.exports.difficulty import difficulty_table
from gradatim.scoring.scorers.file import File
from gradatim.scoring.scorers.kenlm import Kenlm
from gradatim.scoring.scorers.length import Length
from gradatim.scoring.scorers.lexical import Lexical
from gradatim.scoring.scorers.norm import Norm
from gradatim.scoring.scorers.random import Random
from gradatim.scoring.scorers.rarity import Rarity
from gradatim.scoring.storage.blocks import rechunked, summed_counts
from gradatim.scoring.storage.external_sort import external_sort
from gradatim.scoring.storage.files import read_json, write_json
from gradatim.scoring.storage.hashing import sample_by_hash
from gradatim.scoring.storage.tables import read_table, row_count, stored_metadata
from gradatim.scoring.text.chunks import Chunks
from gradatim.scoring.text.tokens import Tokenised, tokens
from gradatim.train.pilot import Pilot

GERMAN = ("Das ist überhaupt nicht gut für uns.", "That is not good for us at all.")
shares_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 7))
def test_resized_blocks_keep_every_row(lengths, size):
    rows = pl.DataFrame({"row": range(sum(lengths))}, {"row": pl.Int64})
    ends = np.cumsum(lengths).tolist()
    found = list(
        rechunked((rows[end - n : end] for n, end in zip(lengths, ends, strict=True)), size)
    )
    assert pl.concat(found).equals(rows)
    assert all(len(block) == size for block in found[:-1]) and len(found[-1]) <= size


@shares_a_folder
@given(st.integers(1, 24).flatmap(lambda count: st.permutations(range(count))), st.integers(3, 25))
def test_rows_reach_their_places_through_the_disk(tmp_path, places, size):
    rows = pl.DataFrame({"text": [f"the row that goes to place {place}" for place in places]})
    buckets = list(external_sort(rows.iter_slices(7), np.array(places), size, tmp_path))
    assert [int(text.split()[-1]) for text in pl.concat(buckets)["text"]] == sorted(places)
    assert all(len(bucket) == size for bucket in buckets[:-1])
    assert not list(tmp_path.iterdir())


@given(st.lists(st.integers(0, 20) | st.integers(2**63, 2**64 - 1), min_size=1), st.integers(1, 12))
def test_a_sample_is_the_lowest_hashes_with_their_copies(hashes, most):
    rows = pl.DataFrame({"hash": pl.Series(hashes, dtype=pl.UInt64)})
    limit = sorted(hashes)[:most][-1]
    found = sample_by_hash(rows.iter_slices(3), most)["hash"].to_list()
    assert found == [value for value in hashes if value <= limit]


def test_counts_add_up_over_several_merges():
    block = pl.select(word=pl.int_range(600_000), count=1)
    assert summed_counts([block] * 6)["count"].value_counts(name="words").rows() == [(6, 600_000)]


def test_a_corpus_in_small_blocks_gives_the_same_files(
    score_table, prepare, aligned, demo_pairs, monkeypatch
):
    pairs = [
        *demo_pairs[:900],
        ("", "Empty."),
        *demo_pairs[50:80],
        GERMAN,
    ]
    sources, targets = (list(side) for side in zip(*pairs, strict=True))
    targets.insert(600, targets.pop(300))
    train = [
        aligned(list(zip(sources, targets, strict=True))),
        aligned(demo_pairs[880:990], "more"),
    ]

    def built(block, shard, threads):
        monkeypatch.setattr(pl, "thread_pool_size", lambda: threads)
        monkeypatch.setattr("gradatim.scoring.corpus.readers.entry.BLOCK_ROWS", block)
        monkeypatch.setattr("gradatim.scoring.storage.tables.BLOCK_ROWS", block)
        monkeypatch.setattr("gradatim.scoring.curriculum.shard_writer.SHARD_PAIRS", shard)
        monkeypatch.setattr("gradatim.scoring.curriculum.shard_writer.SAMPLE_PAIRS", 200)
        monkeypatch.setattr("gradatim.scoring.storage.external_sort.PLAIN_BYTES", 50 * block)
        data = prepare(train, dev=aligned(demo_pairs[:20], "dev"), split={"test": 40}).folder
        names = ["train", "dev", "test", "rejected", "raw", "scores", "pieces", "table"]
        table, dev, test, _, raw, scores, pieces, joined = (data / f"{n}.parquet" for n in names)
        model, folder = data / "model", data / f"shards-{block}"
        score_table(table, raw, Rarity())
        rank_scores(table, raw, scores)
        difficulty_table(table, {"rarity": scores}, joined)
        learn_subwords(table, model, SubwordSettings(sample=300), 1)
        encode_pairs(table, [model], pieces, by_word=True)
        write_shards(scores, pieces, [model], data / "summary.json", dev, test, folder)
        shards = pl.read_parquet(folder / "*.parquet")
        mapped = ShardFolder(folder).pairs().targets.select(np.arange(len(shards)))
        assert mapped.flat().tolist() == [piece for row in shards["target_ids"] for piece in row]
        assert mapped.lengths.tolist() == shards["target_ids"].list.len().to_list()
        tables = [shards, read_table(folder / "held-out/dev.parquet")]
        tables += [read_table(data / f"{name}.parquet") for name in names]
        return [each.rows() for each in tables], read_json(data / "summary.json")

    whole = built(50_000, 500_000, threads=1)
    assert {"duplicate", "empty", "overlap", "wrong_language"} <= set(whole[1]["rejected"])
    assert "out of step" in whole[1]["warnings"][0]
    assert built(37, 101, threads=4) == whole


@pytest.mark.parametrize(
    "scorer",
    [
        Length(),
        Rarity(side="both", reduce="mean"),
        Rarity(unit="piece"),
        Kenlm(side="both", sample=300),
        Norm(sample=300),
        Lexical(sample=300),
        Random(),
    ],
    ids=lambda scorer: scorer.kind,
)
def test_blocks_and_shards_change_no_score(score, demo_pairs, monkeypatch, tmp_path, scorer):
    monkeypatch.setattr("gradatim.scoring.scorers.norm.scoring.MOST_EPOCHS", 2)
    sources, targets = zip(*demo_pairs[:500], strict=True)
    pieces = [list(source.encode()) for source in sources]
    text = {"source": sources, "target": targets, "source_ids": pieces, "target_ids": pieces}
    whole, about = score(scorer, **text), stored_metadata(tmp_path / "out.parquet")["scorer"]
    monkeypatch.setattr("gradatim.scoring.storage.tables.BLOCK_ROWS", 83)
    for shards in (None, 3, 9):
        assert score(scorer, shards, **text).equals(whole)
        assert stored_metadata(tmp_path / "out.parquet")["scorer"] == about
    assert whole["difficulty"].is_finite().all()


def test_shards_change_no_pilot_score(score, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.storage.tables.BLOCK_ROWS", 25)
    pieces = np.random.default_rng(0).integers(4, 30, (2, 60, 5)).tolist()
    text, scorer = {"source_ids": pieces[0], "target_ids": pieces[1]}, Pilot(steps=2)
    assert score(scorer, 2, **text).equals(score(scorer, **text))


def test_a_gap_in_imported_scores_is_found_across_blocks(score, write, tmp_path, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.corpus.readers.text.BLOCK_BYTES", 4)
    write_json(tmp_path / "summary.json", {"read_by_part": {"train": 2}})
    trailing = File(path=write("a.txt", "1\n2" + "\n" * 9))
    assert score(trailing, source=["a", "b"])["difficulty"].to_list() == [1, 2]
    with pytest.raises(InputError, match="line 2: ''"):
        score(File(path=write("b.txt", "1" + "\n" * 9 + "2\n")), source=["a", "b"])


@pytest.mark.parametrize("read", [read_table, row_count, stored_metadata])
@pytest.mark.parametrize("size", [0, 5, 300])
def test_a_truncated_table_is_named(tmp_path, read, size):
    pl.DataFrame({"id": range(1000)}).write_parquet(path := tmp_path / "a.parquet")
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=r"a\.parquet is damaged or cut short"):
        read(path)


@given(st.lists(st.text(" aé猫\x00", max_size=8), max_size=6))
def test_chunks_are_what_spaces_divide(sentences):
    chunks = Chunks.of(pl.Series(sentences, dtype=pl.String))
    flat = chunks.distinct.gather(chunks.numbers).to_list()
    found = [flat[start:end] for start, end in pairwise(chunks.offsets)]
    assert found == [sentence.split(" ") for sentence in sentences]
    assert sorted(chunks.distinct) == sorted(set(flat))


@given(
    st.lists(st.text(" aΣé9。ー々\u3099猫かカไั𠀀😀한", max_size=12), min_size=1, max_size=6),
    st.booleans(),
)
def test_cutting_between_unspaced_characters_changes_no_word(sentences, cased):
    texts = pl.Series(sentences, dtype=pl.String)
    whole = texts.to_frame().select(tokens("word", cased).list.join(" ")).to_series()
    assert Tokenised(texts, "word", cased=cased).spaced().to_list() == whole.to_list()


def test_a_chunk_starts_at_each_unspaced_character():
    chunks = Chunks.of(pl.Series(["東京へ2回。ไป x"]), by_character=True)
    assert chunks.distinct.gather(chunks.numbers).to_list() == [
        "東",
        "京",
        "へ2",
        "回。",
        "ไ",
        "ป",
        "x",
    ]

import random
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.corpus.cleaning.rules import KEYS, with_keys
from gradatim.scoring.corpus.split import linked_groups, split_off
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.hashing import pair_hashes


def keyed(pairs):
    return with_keys(pl.DataFrame(pairs, ["source", "target"], orient="row"))


def groups_of(pairs):
    return linked_groups((pairs[key].to_numpy() for key in KEYS), len(pairs))


def split(pairs, sizes, seed):
    return split_off(groups_of(pairs), pair_hashes(pairs, "split", seed), sizes)


def test_chains_link_across_case_spacing_and_punctuation():
    pairs = [
        ("Va !", "Go."),
        ("Allez", "GO"),
        ("allez…", "Come on"),
        ("Non", "No"),
        ("?", "!"),
        ("…", "–"),
    ]
    groups = groups_of(keyed(pairs)).tolist()
    assert groups[0] == groups[1] == groups[2]
    assert len(set(groups)) == 4


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=40), st.integers(0, 9))
def test_no_sentence_is_in_two_parts(links, seed):
    pairs = keyed([(f"s{a}", f"t{b}") for a, b in [*links, *((n, n) for n in range(100, 130))]])
    parts = pairs.with_columns(split(pairs, {"test": 6, "dev": 4}, seed))
    for side in ("source", "target"):
        assert parts.group_by(side).agg(pl.n_unique("part"))["part"].max() == 1
    counts = dict(parts["part"].value_counts().rows())
    assert counts["test"] >= 6 and counts["dev"] >= 4


def test_the_split_follows_the_seed_and_not_the_file_order(demo_pairs):
    def tested(pairs, seed):
        table = keyed(pairs)
        return set(table.filter(split(table, {"test": 100}, seed) == "test")["source"])

    shuffled = random.Random(0).sample(demo_pairs, len(demo_pairs))
    assert tested(demo_pairs, 1) == tested(shuffled, 1) != tested(demo_pairs, 2)


def test_paraphrased_pairs_are_as_common_in_dev_and_test_as_in_the_corpus():
    pairs = keyed(
        [(f"s{n} {k}", f"t{n}") for n in range(4000) for k in range(4)]
        + [(f"u{n}", f"v{n}") for n in range(16000)]
    )
    parts = pairs.with_columns(split(pairs, {"test": 2000, "dev": 2000}, 1))
    shares = parts.group_by("part").agg(pl.col("source").str.starts_with("s").mean())["source"]
    assert shares.to_list() == pytest.approx([0.5] * 3, abs=0.06)


def test_a_corpus_that_is_one_chain_cannot_be_split():
    with pytest.raises(InputError, match=r"split\.test"):
        split(keyed([(f"s{n}", "same") for n in range(50)]), {"test": None}, 1)


def test_a_missing_part_is_split_off_beside_a_given_one(prepare, aligned, demo_pairs):
    result = prepare(
        aligned(demo_pairs[:1000]), test=aligned(demo_pairs[1000:1020], "test"), split={}
    )
    assert len(result.test) == 20
    assert 50 <= len(result.dev) < 60


def test_tatoeba_splits_without_a_leak(prepare, real_data):
    result = prepare({"file": str(real_data / "mirror/fren/eng_-french.csv.zip")}, split={})
    assert result.read == 175_621
    assert (len(result.dev), len(result.test)) == pytest.approx((2000, 4000), abs=50)
    assert len(result.rejected.filter(pl.col("reason") != "duplicate")) <= 0.002 * result.read
    for side in ("source", "target"):
        train, dev, test = (
            {re.sub(r"[\W_]", "", text.casefold()) for text in part[side]}
            for part in (result.train, result.dev, result.test)
        )
        assert not train & dev and not train & test and not dev & test


def test_a_random_split_takes_shares_and_reports_its_overlap(prepare, aligned):
    pairs = [(f"Phrase {n}.", f"Sentence {n // 2}.") for n in range(1000)]
    split = {"method": "random", "dev": 0.1, "test": 0.25}
    result = prepare(aligned(pairs), split=split, clean=False)
    assert [len(result.train), len(result.dev), len(result.test)] == [650, 100, 250]
    share = result.test["target"].is_in(result.train["target"].implode()).mean()
    assert share == pytest.approx(0.65, abs=0.1)
    assert f"0.0% of test sources and {share:.1%} of test targets" in result.warnings[-1]


def test_drawing_in_blocks_changes_no_part(monkeypatch):
    pairs = keyed([(f"s{number // 2}", f"t{number}") for number in range(500)])
    whole = split(pairs, {"test": 40, "dev": 9}, seed=1)
    monkeypatch.setattr("gradatim.scoring.corpus.split.BLOCK_GROUPS", 16)
    assert split(pairs, {"test": 40, "dev": 9}, seed=1).equals(whole)

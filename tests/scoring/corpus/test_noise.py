import polars as pl
import pytest

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.file import File

SPLIT = {"dev": 100, "test": 100}


def test_noise_spoils_its_share_of_train_and_nothing_else(prepare, aligned, demo_pairs):
    entry = aligned(demo_pairs)
    plain = prepare(entry, split=SPLIT, clean=False)
    noisy = prepare(entry, split=SPLIT, clean=False, noise={"share": 0.3})
    assert noisy.dev.equals(plain.dev) and noisy.test.equals(plain.test)
    assert noisy.rejected["reason"].unique().to_list() == ["spoiled"]
    untouched = noisy.train.filter(~pl.col("origin").str.starts_with("noise: "))
    assert pl.concat([untouched, noisy.rejected.drop("reason")]).sort("id").equals(plain.train)

    both = noisy.train.join(noisy.rejected, on=["line", "source"], suffix="_was")
    assert len(both) == len(noisy.rejected) == len(plain.train) - len(untouched)
    kinds = {
        "misaligned": pl.col("target").is_in(plain.train["target"].implode()),
        "truncated": pl.col("target_was").str.starts_with(pl.col("target")),
        "wrong-language": pl.col("target").is_in(plain.train["source"].implode()),
    }
    for kind, holds in kinds.items():
        some = both.filter(origin=f"noise: {kind}")
        assert len(some) / len(plain.train) == pytest.approx(0.1, abs=0.02)
        assert some.select((holds & (pl.col("target") != pl.col("target_was"))).all()).item()


def test_noise_follows_its_seed_and_not_the_order_of_the_file(prepare, aligned, demo_pairs):
    def spoiled(pairs, seed):
        return set(prepare(aligned(pairs), clean=False, noise={"share": 0.3, "seed": seed}).pairs)

    assert spoiled(demo_pairs, 1) == spoiled(demo_pairs[::-1], 1) != spoiled(demo_pairs, 2)


def test_truncation_keeps_the_whole_words_of_the_first_half(prepare, aligned):
    targets = {
        "one two six ten": "one two",
        "one two seven": "one",
        "Hello!": "Hel",
        "我有三个猫。": "我有三",
    }
    pairs = [(f"source {number}", target) for number, target in enumerate(targets)]
    noisy = prepare(aligned(pairs), clean=False, noise={"share": 1, "kinds": "truncated"})
    assert noisy.train["target"].to_list() == list(targets.values())


def test_cleaning_sees_the_spoiled_pairs(prepare, aligned, demo_pairs):
    noisy = prepare(aligned(demo_pairs), noise={"share": 0.3, "kinds": "wrong-language"})
    caught = noisy.rejected.filter(origin="noise: wrong-language", reason="wrong_language")
    assert len(caught) > 0.2 * len(demo_pairs)
    assert len(noisy.warnings) == 1 and "on purpose" in noisy.warnings[0]


def test_a_pair_with_no_other_to_take_from_stays(prepare, aligned):
    noisy = prepare(aligned([("un", "one")]), noise={"share": 1, "kinds": "misaligned"})
    assert noisy.pairs == [("un", "one")]


def test_scores_of_the_original_lines_are_refused(prepare, aligned, write, tmp_path, score_table):
    noisy = prepare(aligned([("un", "one"), ("deux", "two")]), clean=False, noise={"share": 1})
    with pytest.raises(InputError, match="cannot score spoiled pairs"):
        score_table(
            noisy.folder / "train.parquet", tmp_path / "out", File(path=write("s", "1\n2\n"))
        )

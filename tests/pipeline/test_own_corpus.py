import os
import shutil
from pathlib import Path

import polars as pl
import pytest

TABLE = "data/mine/difficulty.parquet"
USER_RULE = """
rule score_rarity:
    input: "data/{corpus}/train.parquet", "weights.txt"
    output: "data/{corpus}/raw_scores/rarity.parquet"
    run:
        import polars as pl
        pl.read_parquet(input[0]).select("id", difficulty=-pl.col("id")).write_parquet(output[0])
"""


@pytest.fixture
def mine(folder, aligned, demo_pairs):
    entry = aligned(demo_pairs[:200], name="my {own} $(text) [é] 'a' \"b\"")
    entry = {
        code: os.path.relpath(shutil.move(path, folder.path), folder.path)
        for code, path in entry.items()
    }
    folder.configure(corpora={"mine": {"languages": ["fr", "en"], "train": [entry]}})
    folder.english = folder.path / entry["en"]
    return folder


def test_a_table_from_oddly_named_files_follows_their_changes(mine):
    mine.run(TABLE, "data/mine/sorted/length.source.txt")
    table = pl.read_parquet(mine.path / TABLE, glob=False)
    assert table.columns == ["id", "source", "target", "origin", "line", "length", "rarity"]
    assert "Hardest by rarity" in mine.call("show", TABLE)

    sides = (
        (mine.path / f"data/mine/sorted/length.{side}.txt").read_text(encoding="utf-8")
        for side in ("source", "target")
    )
    exported = list(zip(*map(str.splitlines, sides), strict=True))
    lengths = {
        (source, target): length
        for source, target, length in table.select("source", "target", "length").rows()
    }
    assert [lengths[pair] for pair in exported] == sorted(table["length"])

    assert mine.planned(TABLE) == {}
    mine.english.write_text(mine.english.read_text().replace("cat", "rat"))
    os.utime(mine.english, (0, 0))  # as when an older copy is put back
    assert mine.planned(TABLE)["prepare"] == 1


def test_a_users_rule_wins_and_is_never_stood_in_for(mine):
    (mine.path / "rules.smk").write_text(USER_RULE.replace("input[0]", "input[0], glob=False"))
    assert "weights.txt" in mine.run("data/mine/scores/rarity.parquet", succeeds=False)
    (mine.path / "weights.txt").touch()
    mine.run("data/mine/scores/rarity.parquet")
    scores = pl.read_parquet(mine.path / "data/mine/scores/rarity.parquet", glob=False)
    assert scores["percentile"].is_sorted(descending=True)


def test_a_users_own_page_is_not_taken_for_a_corpus(mine):
    rule = 'rule summary:\n    output:\n        touch("reports/summary.html"), touch("reports/a.b.pdf"),\n'
    (mine.path / "rules.smk").write_text(rule)
    assert mine.planned("reports/summary.html", "reports/a.b.pdf") == {"summary": 1}


def test_a_small_corpus_leaves_cores_for_other_jobs(mine):
    mine.run("data/mine/train.parquet")
    assert "threads:" not in mine.run("-n", TABLE, "--verbose")


@pytest.mark.parametrize("named", [True, False])
def test_a_users_own_train_parquet_is_never_overwritten(mine, named):
    theirs = mine.path / "data/mine/train.parquet"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(b"theirs")
    if named:
        theirs.with_name("rejected.parquet").touch()
        mine.configure(corpora={"mine": {"languages": ["fr", "en"], "train": str(theirs)}})
    assert "would be overwritten" in mine.run(TABLE, succeeds=False)
    assert theirs.read_bytes() == b"theirs"


def test_a_scorers_own_file_is_checked_and_watched_and_rebuilds_no_other(
    mine, demo_pairs, kenlm_module
):
    scorers = {"near": {"kind": "kenlm", "in_domain": "near.txt"}}
    mine.run(TABLE)
    options = [TABLE, "--config", f"scorers={scorers}", "table=[length, rarity, near]"]
    assert "scorers.near: there is no file near.txt" in mine.run(*options, succeeds=False)
    (mine.path / "near.txt").write_text(
        "\n".join(source for source, _ in demo_pairs[200:300]), encoding="utf-8"
    )
    expected = {"score_kenlm": 1, "rank": 1, "difficulty_table": 1}
    assert mine.planned(*options) == expected
    mine.run(*options)
    (mine.path / "near.txt").write_text("Le chat.")
    assert mine.planned(*options) == expected


def test_reversed_mixed_and_imported_scores(mine):
    (mine.path / "s.txt").write_text(
        "".join(f"{line * 7 % 200}\r\n" for line in range(1, 201)) + "\n"
    )
    scorers = {
        "theirs": {"kind": "file", "path": "s.txt"},
        "back": {"kind": "reverse", "of": "theirs"},
        "both": {"kind": "mix", "weights": {"theirs": 3, "back": 1}},
    }
    mine.run(TABLE, "--config", f"scorers={scorers}", "table=[theirs, back, both]")
    table = pl.read_parquet(mine.path / TABLE, glob=False)
    count, ranks = len(table), table["theirs"].rank().to_list()
    assert count < 200 and table["theirs"].to_list() == [line * 7 % 200 for line in table["line"]]
    assert table["back"].rank(descending=True).to_list() == ranks
    assert table["both"].to_list() == pytest.approx(
        [(3 * rank + count + 1 - rank) / 4 / count for rank in ranks]
    )


def test_the_scorer_in_the_docs(mine):
    page = (Path(__file__).parents[2] / "docs/scores.md").read_text(encoding="utf-8")
    (mine.path / "rules.smk").write_text(page.split("```python")[-1].split("```")[0])
    mine.english.with_suffix(".fr").write_text(
        "".join("Oui" + ", oui" * (n % 3) + f" {n}\n" for n in range(200))
    )
    mine.run(TABLE, "--config", "table=[commas]", "corpora={mine: {clean: false}}")
    table = pl.read_parquet(mine.path / TABLE, glob=False)
    assert table["commas"].to_list() == [number % 3 for number in table["id"]]


@pytest.mark.parametrize(
    "arguments, harm, message",
    [
        ([TABLE], lambda file: file.write_text("One.\n"), "has 200 lines but"),
        ([TABLE], lambda file: file.unlink(), "there is no file my {own}"),
        (["reports/mien_rarity_sqrt.html"], None, "unknown corpus 'mien'. Did you mean 'mine'?"),
        (["data/mien/difficulty.parquet"], None, "unknown corpus 'mien'"),
        (
            ["reports/mine_rarety_sqrt.html"],
            None,
            "unknown scorer 'rarety'. Did you mean 'rarity'?",
        ),
        (["reports/mine_rarity_sqr.html"], None, "unknown pacing 'sqr'. Did you mean 'sqrt'?"),
        (["reports/Mine_rarity_sqrt.html"], None, "unknown corpus 'Mine'. Did you mean 'mine'?"),
        (
            [TABLE, "--config", "scorers={length: {kind: reverse, of: length}}"],
            None,
            "is made from itself",
        ),
        ([TABLE, "--config", "tabel=[length]"], None, "unknown key 'tabel'. Did you mean 'table'?"),
    ],
)
def test_a_mistake_stops_early_with_one_message(mine, arguments, harm, message):
    if harm:
        harm(mine.english)
    output = mine.run(*arguments, succeeds=False)
    assert output.count(message) == output.count("gradatim: ") == 1
    assert "Traceback" not in output and len(output.splitlines()) < 40
    assert not list(mine.path.glob("data/*/*.parquet"))

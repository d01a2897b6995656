"""What `gradatim filter` keeps of labelled crawls and of clean corpora, when it chooses the cut."""

import argparse
import json
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.common import CORPORA, GRADATIM, Languages, named_corpus, timed
from benchmarks.real_noise import LANGUAGES, labelled_crawl


def filtered(
    pairs: pl.DataFrame, languages: Languages, scorer: str
) -> tuple[pl.DataFrame, float, float]:
    """The pairs with each one's `reason`, and the command's seconds and gigabytes."""
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        pairs.write_csv(folder / "pairs.tsv", separator="\t", quote_style="never")
        options = ["--languages", *languages, "--scorer", scorer, "-o", "kept"]
        seconds, gigabytes = timed(folder, GRADATIM, "filter", "pairs.tsv", *options)
        rejected = pl.read_parquet(folder / "kept/rejected.parquet", columns=["line", "reason"])
        cut = json.loads((folder / "kept/report.json").read_text())["cut"]
    judged = pairs.with_row_index("line", 2).join(rejected, on="line", how="left")
    return judged.with_columns(cut=cut), seconds, gigabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scorer", default="embedding-fast")
    parser.add_argument("--pairs", type=int, default=4000, help="at most, of each corpus")
    parser.add_argument("--only", nargs="+", help="such as hr, or TED")
    given = parser.parse_args()
    crawls = [language for some in LANGUAGES.values() for language in some]
    for name in given.only or [*crawls, *CORPORA]:
        languages, table = (
            (("en", name), labelled_crawl(given.data, name))
            if name in crawls
            else named_corpus(given.data, name)
        )
        sample = table.sample(min(given.pairs, len(table)), seed=2)
        judged, seconds, gigabytes = filtered(sample, languages, given.scorer)
        is_kept = pl.col("reason").is_null()
        shares = {
            "lost": (~is_kept).mean(),
            "lost to the cut": pl.col("reason").eq_missing("score").mean(),
        }
        for label in ("good", "misaligned") if name in crawls else ():
            shares[f"{label} kept"] = is_kept.filter(pl.col("agreed") == label).mean()
        found = ", ".join(
            f"{key} {value:.1%}"
            for key, value in judged.select(**shares).row(0, named=True).items()
        )
        cost = f"{seconds:.0f} s, {gigabytes:.1f} GB"
        print(
            f"{name}: {len(judged):,} pairs, cut {judged['cut'][0]:.3f}, {found}; {cost}",
            flush=True,
        )


if __name__ == "__main__":
    main()

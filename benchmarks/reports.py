"""Times the three pages from finished runs, on a large corpus. The runs are a few updates long."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common import GRADATIM, configure, joined_pairs, timed, write_aligned

PAGES = ("big_rarity_sqrt", "big", "index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/fren")
    parser.add_argument("--pairs", type=int, default=2_000_000)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        entry = write_aligned(joined_pairs(arguments.data, arguments.pairs), folder)
        corpus = {"languages": ["fr", "en"], "train": [entry], "clean": False, "split": {"dev": 50}}
        configure(
            folder,
            corpora={"big": corpus},
            train={"steps": 3, "evaluations": 1, "width": 16, "max_output": 20},
            decode={"beam": 1},
        )
        for page in (Path("reports", f"{each}.html") for each in PAGES):
            timed(folder, GRADATIM, "run", "-j8", page)
            (folder / page).unlink()
            seconds, gigabytes = timed(folder, GRADATIM, "run", "-j8", page)
            megabytes = (folder / page).stat().st_size / 1e6
            print(f"{page}: {seconds:.1f} s, {gigabytes:.1f} GB; the page is {megabytes:.1f} MB")


if __name__ == "__main__":
    main()

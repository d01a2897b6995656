"""Times `gradatim compare` beside sacreBLEU's paired bootstrap, as whole commands.

    python -m benchmarks.compare DATA

The references are 3,000 sentences of newstest. The two systems are made up: each replaces some of
the references' words.
"""

import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sacrebleu import BLEU, CHRF
from tabulate import tabulate

from benchmarks.common import GRADATIM, clean_corpora

SENTENCES, REPEATS = 3000, 5
OURS = "compare --reference ref --baseline a --candidate b -o cmp.html"
THEIRS = "ref -i a b --paired-bs -f text"
CASES = {
    "BLEU and chrF++": (OURS, f"{THEIRS} -m bleu chrf --chrf-word-order 2"),
    "BLEU alone": (f"{OURS} --no-chrf", THEIRS),
}


def spoiled(references: list[str], share: float) -> list[str]:
    draws, words = random.Random(share), " ".join(references).split()
    return [
        " ".join(draws.choice(words) if draws.random() < share else word for word in line.split())
        for line in references
    ]


def run(folder: Path, program: str, arguments: str) -> tuple[float, float]:
    """A command's wall seconds and CPU seconds."""
    command = [str(GRADATIM.with_name(program)), *arguments.split()]
    # Installing compiles a package's modules, which a clone may not have had done.
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(folder / "compiled"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, sum(after[:2]) - sum(before[:2])


def measure(folder: Path, ours: str, theirs: str) -> list[float]:
    rounds = [
        (run(folder, "gradatim", ours), run(folder, "sacrebleu", theirs))
        for _ in range(1 + REPEATS)
    ][1:]
    metrics = json.loads((folder / "cmp.json").read_bytes())["tests"]["test"]["metrics"]
    candidate, references = (
        (folder / name).read_text("utf-8").split("\n")[:-1] for name in ("b", "ref")
    )
    for name, scored in metrics.items():
        metric = BLEU() if name == "BLEU" else CHRF(word_order=2)
        expected = metric.corpus_score(candidate, [references]).score
        if scored["scores"]["candidate"] != [expected]:
            sys.exit(f"{name} is {scored['scores']}, and sacreBLEU's is {expected}")
    wall = [median(each[side][0] for each in rounds) for side in (0, 1)]
    cpu = [median(each[side][1] for each in rounds) for side in (0, 1)]
    return [*wall, wall[0] / wall[1], *cpu, cpu[0] / cpu[1]]


def main(data: Path) -> None:
    references = clean_corpora(data)["newstest de-en"][1]["target"].head(SENTENCES).to_list()
    texts = {"ref": references, "a": spoiled(references, 0.32), "b": spoiled(references, 0.3)}
    with TemporaryDirectory() as folder:
        for name, lines in texts.items():
            Path(folder, name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        rows = [[name, *measure(Path(folder), *commands)] for name, commands in CASES.items()]
    print(f"{len(references):,} sentences; medians of {REPEATS} runs. The scores are equal.")
    headings = [
        "",
        "gradatim, s",
        "sacreBLEU, s",
        "Ratio",
        "gradatim, CPU s",
        "sacreBLEU, CPU s",
        "Ratio",
    ]
    print(tabulate(rows, headings, floatfmt=".2f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

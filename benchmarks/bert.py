"""Times exact `bert`, or `causal`, against minicons. Models are loaded off the clock."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.common import named_corpus
from gradatim.scoring.scorers.base import MULTILINGUAL_BERT
from gradatim.workflow.jobs.binding import KEEP_MEMORY

STRETCHES = 16
TIMER = """
import json, sys, time
model, is_causal, option, sentences = json.load(sys.stdin)
{setup}
score(["Bonjour."])
started = time.perf_counter()
scores = list(score(sentences))
print(json.dumps([time.perf_counter() - started, scores]))
"""
OURS = """
from gradatim.scoring.models.pretrained import causal
from gradatim.scoring.models.pretrained import masked
from gradatim.scoring.models.pretrained.loading import NetworkOptions
scorer = causal.CausalNetwork if is_causal else masked.MaskedNetwork
score = scorer(NetworkOptions(model, "cpu", option)).score
"""
PEER = """
from minicons.scorer import IncrementalLMScorer, MaskedLMScorer
scorer = (IncrementalLMScorer if is_causal else MaskedLMScorer)(model, "cpu")
def costs_of(some):
    start = {"bos_token": True} if is_causal else {}
    return scorer.sequence_score(some, lambda x: -x.sum().item(), **start)
def score(sentences):
    order = sorted(sentences, key=lambda text: len(scorer.tokenizer.tokenize(text)))
    batches = [order[start : start + option] for start in range(0, len(order), option)]
    costs = [each for some in batches for each in costs_of(some)]
    return map(dict(zip(order, costs)).get, sentences)
"""


def timed(
    python: str | Path, setup: str, option: str | int, sentences: list[str], causal: str | None
) -> tuple[float, list[float]]:
    done = subprocess.run(
        ["env", *KEEP_MEMORY, python, "-c", TIMER.format(setup=setup)],
        input=json.dumps([causal or MULTILINGUAL_BERT, bool(causal), option, sentences]),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    seconds, scores = json.loads(done.stdout.splitlines()[-1])
    return seconds, scores


def at_random(sentences: pl.Series, count: int) -> list[str]:
    return sentences.unique(maintain_order=True).sample(count, seed=1).to_list()


def stretches(sentences: pl.Series, count: int) -> list[str]:
    """Evenly spread stretches of a whole corpus's sentences, in the order that `causal`'s job takes."""
    ordered = sentences.unique().sort()
    starts = (np.arange(STRETCHES) + 0.5) * len(ordered) // STRETCHES
    return [text for start in starts for text in ordered.slice(int(start), count // STRETCHES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/ and corpora/")
    parser.add_argument("python", type=Path, help="of an environment with minicons")
    parser.add_argument("--causal", metavar="MODEL", help="in place of multilingual BERT")
    parser.add_argument("--short", type=int, default=60, help="Tatoeba sentences")
    parser.add_argument("--long", type=int, default=10, help="TED sentences")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 4], help="minicons' sizes")
    parser.add_argument("--precisions", nargs="+", default=["auto", "int8"])
    arguments = parser.parse_args()

    # A random sample would share fewer first pieces than its corpus does.
    draw = stretches if arguments.causal else at_random
    for name, wanted in {"Tatoeba": arguments.short, "TED": arguments.long}.items():
        sentences = draw(named_corpus(arguments.data, name)[1]["source"], wanted)
        count = len(sentences)
        runs = {
            size: timed(arguments.python, PEER, size, sentences, arguments.causal)
            for size in arguments.batches
        }
        for size, (seconds, _) in runs.items():
            print(f"{name}: minicons in batches of {size}: {count / seconds:.2f} sentences/s")
        peer, expected = min(runs.values())
        for precision in arguments.precisions:
            seconds, scores = timed(sys.executable, OURS, precision, sentences, arguments.causal)
            print(
                f"{name}: gradatim, {precision}: {count / seconds:.2f} sentences/s, "
                f"{peer / seconds:.2f}x; largest gap {np.abs(np.subtract(scores, expected)).max():.4f} "
                f"nats, Spearman {spearmanr(scores, expected)[0]:.4f}"
            )


if __name__ == "__main__":
    main()

"""What each job asks of a cluster: a fixed part, and a part for each million pairs.

The figures leave a margin over those measured on two slow cores, and each new attempt asks for more.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gradatim.scoring.corpus.fetch.archives import is_packed
from gradatim.scoring.storage.files import BLOCK_ROWS, read_json
from gradatim.train import cost
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs import paths

# The default profile's total of `cpu_share`. It keeps -j8 on two CPUs from starting eight jobs.
ALL_CPUS = 1000
# Slow jobs resume, and few partitions allow longer.
LONGEST_MINUTES = 24 * 60
# Of rather short sentences, so that a count of pairs from a file's size errs on the high side.
PLAIN_BYTES_A_PAIR, PACKED_BYTES_A_PAIR = 150, 50
_PACKED_TABLES = (".xlsx", ".parquet", ".pq")
# Operations a second that a training run can count on.
THREAD_FLOPS, GPU_FLOPS = 1e10, 1e13


@dataclass(frozen=True)
class Needs:
    threads: int
    megabytes: int
    megabytes_a_million: float = 0
    minutes: float = 10
    minutes_a_million: float = 0

    def shared_by(self, shards: int) -> Needs:
        return replace(self, minutes_a_million=self.minutes_a_million / shards)

    def to_fit(self) -> Needs:
        """The needs of fitting alone, which uses a sample and takes only one pass over the corpus."""
        return replace(self, minutes_a_million=min(1, self.minutes_a_million))


# A key of `NEEDS`, or a function of a rule's wildcards.
NeedsOf = str | Callable[[Any], Needs]
ThreadsOf = Callable[[Any], int]
NEEDS = {
    "small": Needs(1, 1000),
    "download": Needs(1, 1000, minutes=240),
    "prepare": Needs(8, 2500, 130, minutes_a_million=1),
    "subwords": Needs(4, 3500, minutes_a_million=0.1),
    "blocks": Needs(8, 2500, 60, minutes_a_million=0.4),
    "sort": Needs(4, 3500, 130, minutes_a_million=0.4),
    "lines": Needs(1, 1000, 400, minutes_a_million=0.5),  # the text should stay in the cache
    "report": Needs(2, 2500, 130, minutes_a_million=0.2),
    "decode": Needs(8, 4000, minutes=60),
    "back-translate": Needs(8, 4000, minutes=LONGEST_MINUTES),
    "kenlm": Needs(4, 6000, 60, minutes=15, minutes_a_million=1),
    "norm": Needs(2, 4000, 60, minutes=60, minutes_a_million=1),
    "lexical": Needs(8, 4000, 60, minutes_a_million=1),
    "pilot": Needs(8, 4000, 60, minutes=30, minutes_a_million=100),
    "bert": Needs(16, 6000, 60, minutes=30, minutes_a_million=20_000),
    "bert-fast": Needs(16, 6000, 60, minutes=90, minutes_a_million=600),
    "embedding": Needs(16, 6000, 60, minutes=30, minutes_a_million=1000),
    "embedding-fast": Needs(4, 8000, 60, minutes=60, minutes_a_million=20),
    "causal": Needs(16, 8000, 60, minutes=30, minutes_a_million=3000),
}


def millions_of_pairs(corpus: str) -> float:
    """The corpus's size, or 0 until it is read. Snakemake asks again when a job's inputs are there."""
    summary = Path(paths.SUMMARY.format(corpus=corpus))
    return float(read_json(summary)["read"]) / 1e6 if summary.exists() else 0


def millions_in(files: list[str]) -> float:
    pairs = 0.0
    for path in filter(Path.exists, map(Path, files)):
        is_dense = is_packed(path) or path.suffix.lower() in _PACKED_TABLES
        pairs += path.stat().st_size / (PACKED_BYTES_A_PAIR if is_dense else PLAIN_BYTES_A_PAIR)
    return pairs / 1e6


def training_tokens(settings: TrainSettings, millions: float) -> float:
    """About how many target tokens a run trains on, in a corpus of so many million pairs."""
    return min(
        (settings.steps or math.inf) * cost.batch_tokens(settings) * settings.accumulation,
        settings.epochs * cost.SENTENCE_TOKENS * millions * 1e6 if settings.epochs else math.inf,
    )


def training_needs(settings: TrainSettings, vocabulary: int, millions: float, gpus: int) -> Needs:
    tokens = training_tokens(settings, millions)
    is_large = cost.multiplied_weights(settings, vocabulary) >= 2e7
    threads = settings.processes * (2 if gpus else 16 if is_large else 4)
    speed = gpus * GPU_FLOPS or threads * THREAD_FLOPS
    seconds = cost.training_flops(settings, vocabulary, tokens) / speed
    megabytes = 2000 + 2000 * bool(gpus) + cost.training_bytes(settings, vocabulary) / 1e6
    # The mapped shards are cache, which a cluster counts against the job.
    return Needs(threads, round(settings.processes * megabytes), 200, minutes=20 + seconds / 60)


def megabytes(needs: Needs, millions: float, attempt: int) -> int:
    return math.ceil(attempt * (needs.megabytes + needs.megabytes_a_million * millions))


def minutes(needs: Needs, millions: float, attempt: int) -> int:
    wanted = attempt * (needs.minutes + needs.minutes_a_million * millions)
    return math.ceil(min(LONGEST_MINUTES, wanted))


@dataclass(frozen=True)
class Allocator:
    """Gives rules their `threads` and `resources`, on a cluster or on the CPUs of this machine."""

    cpus: int
    is_on_cluster: Callable[[], bool]

    def threads(self, needs: NeedsOf, here: ThreadsOf | None = None) -> Callable[[Any], int]:
        """On a cluster a job asks for what it can use. Otherwise it takes `here`, or its corpus's share."""

        def count(wildcards: Any) -> int:
            most = _given(needs, wildcards).threads
            if self.is_on_cluster() or most == 1:
                return most
            return here(wildcards) if here else self.cpus_for_corpus(wildcards)

        return count

    def all_cpus(self, _wildcards: Any) -> int:
        return self.cpus

    def cpus_for_corpus(self, wildcards: Any) -> int:
        """A corpus of one block keeps one core busy, so its jobs go side by side."""
        return 1 if 0 < 1e6 * millions_of_pairs(wildcards.corpus) <= BLOCK_ROWS else self.cpus

    def resources(
        self, needs: NeedsOf, millions: Callable[[Any], float] | None = None
    ) -> dict[str, Callable[..., int]]:
        """A rule's `mem_mb`, `runtime` and `cpu_share`."""

        def asking(amount: Callable[[Needs, float, int], int]) -> Callable[..., int]:
            def ask(wildcards: Any, attempt: int) -> int:
                corpus = wildcards.get("corpus")
                size = millions(wildcards) if millions else corpus and millions_of_pairs(corpus)
                return amount(_given(needs, wildcards), size or 0, attempt)

            return ask

        def cpu_share(wildcards: Any, threads: int) -> int:
            return 0 if self.is_on_cluster() else min(ALL_CPUS, ALL_CPUS * threads // self.cpus)

        return {"mem_mb": asking(megabytes), "runtime": asking(minutes), "cpu_share": cpu_share}


def _given(needs: NeedsOf, wildcards: Any) -> Needs:
    return NEEDS[needs] if isinstance(needs, str) else needs(wildcards)

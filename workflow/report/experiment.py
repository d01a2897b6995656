"""Gathers every number and sentence of an experiment's page. The result is also its JSON."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

from scoring.curriculum.pacing import first_reach
from scoring.storage import read_json
from scoring.tables import SIDES, read_table, scan_table
from workflow.examples import easy_medium_hard
from workflow.report.statistics import compare

SERVED_POINTS = 120
EXAMPLE_PAIRS = 4
SAMPLE_TRANSLATIONS = 8
Json = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    corpus: str
    scorer: str
    pacing: str
    beam: int
    subwords_wanted: int
    folders: dict[str, list[Path]]  # each arm's runs, in the order of the seeds
    credits: Json


def gather(experiment: Experiment) -> Json:
    data = Path("data", experiment.corpus)
    arms = {
        arm: [_run(arm, folder, experiment.beam) for folder in folders]
        for arm, folders in experiment.folders.items()
    }
    baseline, curriculum = arms["baseline"], arms["curriculum"]
    summary = read_json(data / "summary.json")
    del summary["format"]
    return {
        "corpus": {"name": experiment.corpus, **experiment.credits, **summary},
        "scorer": experiment.scorer,
        "pacing": experiment.pacing,
        "subwords_wanted": experiment.subwords_wanted,
        "verdict": asdict(
            compare(*([run["test_bleu"] for run in runs] for runs in (baseline, curriculum)))
        ),
        "runs": [run for runs in arms.values() for run in runs],
        "time_to_baseline": _time_to_baseline(baseline, curriculum),
        "served": {run["seed"]: _served(Path(run["folder"])) for run in curriculum},
        "examples": _examples(data, experiment.scorer),
        "translations": _translations(data, baseline[0], curriculum[0]),
        "versions": {
            name: version(name) for name in ("gradatim", "torch", "sentencepiece", "sacrebleu")
        },
    }


def _run(arm: str, folder: Path, beam: int) -> Json:
    record = read_json(folder / "run.json") | read_json(folder / f"test-beam{beam}.json")
    del record["format"]
    return {
        "arm": arm,
        "folder": str(folder),
        "hypotheses": str(folder / f"test-beam{beam}.txt"),
        **record,
    }


def _time_to_baseline(baseline: list[Json], curriculum: list[Json]) -> Json:
    """When each run first reaches the final dev BLEU of its seed's baseline; None if it never does."""
    seeds = []
    for runs in zip(baseline, curriculum, strict=True):
        goal = runs[0]["curve"][-1]["dev_bleu"]
        seeds.append(
            {
                "seed": runs[0]["seed"],
                "dev_bleu": goal,
                **{run["arm"]: _reach(run["curve"], goal) for run in runs},
            }
        )
    ratios = None
    if all(seed["curriculum"] and seed["dev_bleu"] for seed in seeds):
        ratios = {
            unit: fmean(seed["curriculum"][unit] / seed["baseline"][unit] for seed in seeds)
            for unit in ("step", "seconds")
        }
    return {"seeds": seeds, "relative": ratios}


def _reach(curve: list[Json], goal: float) -> Json | None:
    scores = [point["dev_bleu"] for point in curve]
    times = {
        unit: first_reach([point[unit] for point in curve], scores, goal)
        for unit in ("step", "seconds")
    }
    return None if times["step"] is None else times


def _served(folder: Path) -> list[Json]:
    """served.parquet, thinned for drawing. Each point is a stretch of updates, up to its `step`."""
    served = read_table(folder / "served.parquet")
    stretch = (pl.col("step") * SERVED_POINTS // len(served)).alias("stretch")
    return (
        served.group_by(stretch, maintain_order=True)
        .agg(pl.max("step", "competence", "max_percentile"), pl.mean("mean_percentile"))
        .drop("stretch")
        .to_dicts()
    )


def _examples(data: Path, scorer: str) -> dict[str, list[Json]]:
    scores = read_table(data / "scores" / f"{scorer}.parquet")
    groups = easy_medium_hard(scores, "percentile", EXAMPLE_PAIRS)
    ids = pl.concat(groups.values())["id"].implode()
    text = (
        scan_table(data / "train.parquet")
        .filter(pl.col("id").is_in(ids))
        .select("id", *SIDES)
        .collect()
    )
    return {
        name: group.join(text, on="id", maintain_order="left").fill_nan(None).to_dicts()
        for name, group in groups.items()
    }


def _translations(data: Path, *runs: Json) -> Json:
    """Test sentences spread evenly by length, so that they are not picked to flatter either arm."""
    test = read_table(data / "test.parquet", *SIDES).rename({"target": "reference"})
    for run in runs:
        lines = Path(run["hypotheses"]).read_text(encoding="utf-8").split("\n")[:-1]
        test = test.with_columns(pl.Series(run["arm"], lines))
    test = test.sort(pl.col("source").str.len_chars(), maintain_order=True)
    count = min(SAMPLE_TRANSLATIONS, len(test))
    rows = [(2 * number + 1) * len(test) // (2 * count) for number in range(count)]
    return {"seed": runs[0]["seed"], "sentences": test[rows].to_dicts()}

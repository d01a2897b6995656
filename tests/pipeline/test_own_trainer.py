"""A user's trainer, and a user's starting model, through the workflow."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError
from gradatim.train.engine.run import train_run
from gradatim.train.settings import TrainSettings
from gradatim.workflow.cli.runs import runs
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus import SubwordsJob
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.jobs.training import TrainJob
from gradatim.workflow.settings.config import load_settings

ROOT = Path(__file__).parents[2]
BUDGET = {"steps": 12, "batch_tokens": 200}
# It "translates" by copying the references, and under a curriculum drops the first word of some.
RULES = """
RUN = "data/{corpus}/runs/mine-{hash}/{arm}/seed-{seed}"

rule mine:
    input: RUN + "/pairs.tsv", "data/{corpus}/tests/{test}.reference.txt"
    output: RUN + "/{test}-beam{beam}.txt"
    params: lambda wildcards: 10 if wildcards.arm == "baseline" else 2
    shell: "awk 'NR % {params} == 0 {{ sub(/[^ ]+ /, x) }} 1' {input[1]:q} > {output:q}"
"""


@pytest.fixture
def corpora(aligned, demo_pairs):
    train, split = [aligned(demo_pairs[:900])], {"dev": 10, "test": 200}
    return {"own": {"languages": ["fr", "en"], "train": train, "split": split}}


def test_a_users_rule_gets_our_trainers_pairs_and_a_verdict(folder, corpora, tmp_path):
    folder.configure(corpora=corpora, seeds=[1, 2], train={"trainer": "mine", **BUDGET})
    page = "reports/own_length_sqrt.html"
    (folder.path / "rules.smk").write_text(RULES)
    output = folder.run(page)
    assert "length_sqrt: seeds 1, 2" in output and output.count(f"{page}: worse") == 1
    assert f"{page}: worse" in folder.run(page), "with nothing to do, the verdict is told again"
    report = json.loads((folder.path / page).with_suffix(".json").read_bytes())
    assert (report["trainer"], report["verdict"]["outcome"]) == ("mine", "worse")
    assert not list(folder.path.rglob("model.pt"))

    def pairs(arm, seed):
        (path,) = folder.path.glob(f"data/own/runs/mine-*/{arm}/seed-{seed}/pairs.tsv")
        rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
        return pl.DataFrame(rows, ["source", "target", "step"], orient="row").cast({"step": int})

    def table(name):
        return pl.read_parquet(folder.path / f"data/own/{name}.parquet", glob=False)

    shards, ours = folder.path / "data/own/shards/length", tmp_path / "ours"
    settings = TrainSettings(width=8, evaluations=1, **BUDGET)
    train_run(shards, ours, settings, Pacing.named("sqrt", 0.01, None), seed=2)
    known = table("train").join(table("pieces"), "id").join(table("scores/length"), "id")
    updates = (
        pairs("length_sqrt", 2)
        .join(known, ["source", "target"])
        .group_by("step")
        .agg(tokens=(pl.col("target_ids").list.len() + 1).sum(), mean=pl.mean("percentile"))
        .sort("step")
    )
    served = pl.read_parquet(ours / "served.parquet")
    assert updates["tokens"].to_list() == served["target_tokens"].to_list()
    assert updates["mean"].to_list() == pytest.approx(served["mean_percentile"].to_list(), abs=1e-5)
    assert not pairs("baseline", 1).equals(pairs("baseline", 2))

    (folder.path / "rules.smk").write_text(RULES.replace("else 2", "else 3"))
    plan = folder.planned(page, "--config", "controls=true")
    assert plan["mine"] == plan["ordered_pairs"] == 8, "other code has other runs, controls too"
    assert not plan.keys() & {"train_baseline", "train_curriculum", "decode_test"}


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ({"trainer": "mine", "width": 64}, "`width` has no effect"),
        ({"trainer": "mine", "start_from": "run"}, "`start_from` has no effect"),
        ({"trainer": "../mine"}, "must be a name"),
        ({"trainer": "mine"}, "cannot pace the trainer mine"),
        ({"start_from": "nowhere"}, "not a run's folder"),
    ],
)
def test_what_a_trainer_cannot_do_is_refused(train, message):
    with pytest.raises(InputError, match=message):
        Plan(load_settings({"train": train})).runs.check_trainer("demo", None, "length_perplexity")


def test_a_trainer_needs_a_rule():
    with pytest.raises(InputError, match=r"no rule in rules\.smk writes .*/mine-"):
        Plan(load_settings({"train": {"trainer": "mine"}})).reports.experiment(
            "demo", "length", "sqrt"
        )


def test_a_variant_has_its_own_trainer_beside_ours():
    settings = {"train": {"width": 32}, "variants": {"other": {"trainer": "mine"}}}
    plan = Plan(load_settings(settings))
    assert [plan.runs.recipe("demo", each).trainer for each in (None, "other")] == [None, "mine"]


@pytest.mark.parametrize("example", ["t5", "eole"])
def test_an_example_plans_a_report(folder, example):
    shutil.copytree(ROOT / "examples" / example, folder.path, dirs_exist_ok=True)
    plan = folder.planned("reports/demo_rarity_sqrt.html")
    assert plan[f"{example}_train"] == plan[f"{example}_translate"] == 6


def test_a_starting_model_brings_its_subwords_and_is_not_freed(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/format-1/working-folder/data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    data = Path("data/small-demo")
    start, other = (next(data.glob(f"runs/*/{arm}/seed-1")) for arm in ("baseline", "rarity_sqrt"))
    plan = Plan(load_settings({"train": {"start_from": str(start), "steps": 1, "evaluations": 1}}))
    recipe = plan.runs.recipe("demo").name
    wildcards = {"corpus": "demo", "recipe": recipe, "arm": "baseline", "seed": 1}

    def run(job, **files):
        settings = json.dumps(job.settings(plan, SimpleNamespace(**wildcards)))
        job.model_validate(wildcards | files | json.loads(settings)).run()

    run(SubwordsJob, train=data / "train.parquet", model="subwords.model")
    assert Path("subwords.model").read_bytes() == (data / "subwords.model").read_bytes()
    tuned = Path(paths.RUN.format(**wildcards))
    run(TrainJob, shards=data / "shards/random", baseline=[], model=tuned / "model.pt")
    record, earlier = (json.loads((each / "run.json").read_bytes()) for each in (tuned, start))
    assert record["start"] and record["parameters"] == earlier["parameters"]

    Path("reports").mkdir()
    report = {"runs": [{**record, "folder": str(tuned)}]}
    Path("reports/demo_baseline.json").write_text(json.dumps(report))
    runs(free=True)
    assert (start / "model.pt").exists() and not other.exists()

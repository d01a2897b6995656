"""Results are never stale, mixed or lost, whatever happens to times and to `.snakemake/`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from gradatim.workflow.jobs.locks import FolderLocks

STORED = Path(__file__).parents[1] / "stored/format-1/working-folder"
PAGE, NUMBERS = (f"reports/small-demo_rarity_sqrt.{ending}" for ending in ("html", "json"))
TABLE = "data/small-demo/difficulty.parquet"
TRAINS = "updates on"  # what a run says when it starts


def numbers(folder):
    return json.loads((folder.path / NUMBERS).read_text())


def models(folder):
    return {path.read_bytes() for path in folder.path.glob("data/*/store/*/model.pt")}


@pytest.fixture(scope="module")
def upgraded(shared_folder):
    """A folder that 0.4.1 built from sentences of `demo`, after this release has built its report."""
    shutil.copytree(STORED, shared_folder.path, dirs_exist_ok=True)
    shared_folder.output = shared_folder.run(PAGE, TABLE)
    return shared_folder


@pytest.fixture
def built(upgraded, folder):
    """A copy of that, as `cp -r` makes it: with new times, in any order, and without `.snakemake/`."""
    ignored = shutil.ignore_patterns(".snakemake")
    shutil.copytree(
        upgraded.path, folder.path, ignore=ignored, copy_function=shutil.copy, dirs_exist_ok=True
    )
    return folder


def test_an_earlier_releases_folder_opens_whole_and_trains_nothing(upgraded):
    assert TRAINS not in upgraded.output
    assert models(upgraded) == {
        path.read_bytes() for path in STORED.glob("data/*/runs/*/*/*/model.pt")
    }
    before = json.loads((STORED / NUMBERS).read_text())
    for key in ("outcome", "difference", "baseline_bleu", "curriculum_bleu"):
        assert numbers(upgraded)["verdict"][key] == before["verdict"][key]
    for run in before["runs"]:
        expected = (STORED / run["hypotheses"]).read_text()
        assert (upgraded.path / run["hypotheses"]).read_text() == expected
    assert pl.read_parquet(upgraded.path / TABLE).equals(pl.read_parquet(STORED / TABLE))


def test_an_earlier_model_outlives_a_change_of_its_data(folder):
    shutil.copytree(STORED, folder.path, dirs_exist_ok=True)
    model = next(STORED.glob("data/*/runs/*/baseline/*/model.pt")).relative_to(STORED)
    assert TRAINS in folder.run(str(model), "--config", "subwords={size: 350}")
    assert (folder.path / model).read_bytes() != (STORED / model).read_bytes()
    assert (STORED / model).read_bytes() in models(folder)


def test_copying_touching_and_comments_cause_no_work(built):
    assert built.planned(PAGE, TABLE) == {}
    for name in ("pairs.tsv", "data/small-demo/train.parquet", "data/small-demo/subwords.model"):
        (built.path / name).touch()
    with (built.path / "config.yaml").open("a") as config:
        config.write("# a comment\n")
    assert built.planned(PAGE, TABLE) == {}


@pytest.mark.parametrize(
    "change, jobs",
    [
        ("decode={tokeniser: char}", {"decode_test": 2}),
        ("curriculum={steps: 9}", {"train_curriculum": 1, "decode_test": 1}),
    ],
)
def test_a_changed_setting_counts_without_snakemakes_memory(built, change, jobs):
    found = built.planned(PAGE, "--rerun-triggers", "mtime", "--config", change)
    assert found == {**jobs, "experiment_report": 1}


def test_two_settings_that_swap_values_rebuild(built):
    target = "data/small-demo/paced/rarity_sqrt.tsv"
    built.run(target, "--config", "export={ramp: 1, epochs: 2}")
    assert built.planned(target, "--config", "export={ramp: 2, epochs: 1}") == {"paced_tsv": 1}


def test_a_change_behind_a_deleted_table_is_seen(built):
    (built.path / "data/small-demo/train.parquet").unlink()
    assert built.planned(TABLE) == {}
    assert "prepare" in built.planned(TABLE, "--config", "corpora={small-demo: {clean: false}}")


def test_a_raised_version_retrains_and_nothing_else_does(built, monkeypatch):
    targets = [f"{run['folder']}/model.pt" for run in numbers(built)["runs"]]
    assert TRAINS not in built.run(*targets, "--forceall")
    (built.path / "sitecustomize.py").write_text(
        "from gradatim.train import settings\nsettings.TRAINING_VERSION += 1\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(built.path), prepend=os.pathsep)
    assert built.planned(PAGE).keys() >= {"train_baseline", "train_curriculum"}
    assert TRAINS in built.run(targets[0])


def test_another_curriculum_keeps_the_first_until_it_is_freed(built):
    first = numbers(built)["runs"][1]["stored"]
    assert built.run(PAGE, "--config", "curriculum={steps: 9}").count(TRAINS) == 1
    second = numbers(built)["runs"][1]["stored"]
    assert TRAINS not in built.run(PAGE) and numbers(built)["runs"][1]["stored"] == first != second
    assert [second, "unused"] in (line.split()[:2] for line in built.call("runs").splitlines())
    assert len(models(built)) == 3
    assert "Deleted 1 that no report uses" in built.call("runs", "--free")
    assert len(models(built)) == 2 and not (built.path / second).exists()
    assert built.planned(PAGE) == {}


def test_the_index_leaves_out_reports_of_earlier_data(built):
    (built.path / "reports/my_own_notes.json").write_text("[1]")

    def index():
        built.run("reports/index.html")
        found = json.loads((built.path / "reports/index.json").read_text())
        return len(found["experiments"]), len(found["left_out"])

    assert index() == (1, 1)
    built.run(
        "data/small-demo/train.parquet", "--config", "corpora={small-demo: {split: {seed: 2}}}"
    )
    assert index() == (0, 2)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)


def test_a_damaged_table_is_rebuilt_and_a_damaged_model_is_named(built):
    flip_a_bit(built.path / "data/small-demo/pieces.parquet")
    said = built.run(PAGE)
    assert "pieces.parquet has been changed or damaged" in said and TRAINS not in said
    run = numbers(built)["runs"][0]
    for folder in ("stored", "folder"):
        (built.path / run[folder] / "model.pt").write_bytes(b"x")
    assert f"{run['stored']}/model.pt is damaged" in built.run(PAGE, succeeds=False)


USER_RULE = """
import weights

rule score_mine:
    input: "data/{corpus}/train.parquet"
    output: "data/{corpus}/raw_scores/mine.parquet"
    run:
        import polars as pl
        pairs = pl.read_parquet(input[0], glob=False)
        pairs.select("id", difficulty=weights.SIGN * pl.col("id")).write_parquet(output[0])
"""


def test_a_users_scorer_follows_the_modules_that_it_imports(built):
    target = "data/small-demo/scores/mine.parquet"
    files = {"rules.smk": USER_RULE, "weights.py": "from signs import SIGN", "signs.py": "SIGN = 1"}
    for name, text in files.items():
        (built.path / name).write_text(text)
    built.run(target)
    (built.path / "signs.py").write_text("SIGN = 1  # a comment")
    (built.path / "rules.smk").write_text(USER_RULE + "\nrule other:\n    output: touch('other')\n")
    assert built.planned(target) == {}
    (built.path / "signs.py").write_text("SIGN = -1")
    built.run(target)
    assert pl.read_parquet(built.path / target, glob=False)["percentile"].is_sorted(descending=True)


def test_costly_scores_are_found_again_and_keep_their_time(built):
    target = "data/small-demo/raw_scores/pilot.parquet"
    options = target, "--config", "scorers={pilot: {steps: 2}}"
    assert "training pilot" in built.run(*options)
    first = (built.path / target).read_bytes()
    assert "training pilot" not in built.run(*options, "--forceall")
    assert (built.path / target).read_bytes() == first

    # As 0.4.1 left them: with no record, and outside the store.
    (stored,) = built.path.glob("data/*/store/pilot-*")
    shutil.rmtree(stored)
    shutil.rmtree((built.path / target).with_name(".provenance"))
    (built.path / target).touch()
    assert "training pilot" not in built.run(*options)
    assert "training pilot" in built.run(target, "--config", "scorers={pilot: {steps: 3}}")


def test_a_run_that_ends_leaves_anothers_locks(built, monkeypatch):
    monkeypatch.chdir(built.path)
    locks = FolderLocks()
    locks.claim("data/small-demo/sorted/rarity.tsv", will_write=True)
    built.run("data/small-demo/sorted/length.tsv")
    assert "sorted_tsv" in built.planned("data/small-demo/sorted/rarity.tsv")
    for command in (["run", "-j1", "data/small-demo/sorted/rarity.tsv"], ["runs", "--free"]):
        assert f"another run (process {os.getpid()})" in built.call(*command, succeeds=False)


def test_more_file_names_than_a_command_line_holds(folder, demo_pairs):
    place = folder.path / ("long " * 50).strip() / ("longer " * 35).strip()
    place.mkdir(parents=True)
    names = [str(place / f"part {number} of {'long ' * 45}names.tsv") for number in range(200)]
    assert len("".join(names)) > 2**17
    for name, (source, target) in zip(names, demo_pairs, strict=False):
        Path(name).write_text(f"fr\ten\n{source}\t{target}\n")
    folder.configure(corpora={"many": {"languages": ["fr", "en"], "train": names}})
    assert "read 200 pairs" in folder.run("data/many/train.parquet")


@pytest.mark.parametrize("name", ["config.yaml", "other.yaml"])
def test_repeated_keys_and_nested_aliases_are_refused_in_any_settings_file(folder, name):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    gradatim = Path(sys.executable).with_name("gradatim")
    limited = ["prlimit", f"--as={4 << 30}", "--cpu=30", gradatim, "run", "-n"]
    for text, message in {
        "seeds: [1]\nseeds: [2]\n": "given twice",
        f"a0: &a0 [1]\n{levels}": "aliases",
    }.items():
        (folder.path / name).write_text(text)
        options = [f"--configfile={name}"] * (name != "config.yaml")
        done = subprocess.run([*limited, *options], cwd=folder.path, capture_output=True, text=True)
        assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


def test_a_read_only_folder_is_named(folder):
    folder.path.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*as_a_user, Path(sys.executable).with_name("gradatim"), "run", "-j1"]
    done = subprocess.run(command, cwd=folder.path, capture_output=True, text=True)
    assert done.returncode and "is read-only" in done.stderr and len(done.stderr.splitlines()) == 1

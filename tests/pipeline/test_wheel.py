import os
import subprocess
import sys
from pathlib import Path

USES_OWN_MODULES = """
rule own:
    output: "own.txt"
    run:
        import scoring, train
        Path(output[0]).write_text(scoring.OWNER + train.OWNER)
"""


def test_the_wheel_works_away_from_the_checkout_and_beside_a_users_modules(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    for name in ("train", "scoring", "workflow"):
        (work / f"{name}.py").write_text(f"OWNER = '{name} '")
    (work / "rules.smk").write_text(USES_OWN_MODULES)
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install, Path(__file__).parents[2]], check=True)
    installed = {path.name.partition("-")[0] for path in site.iterdir()}
    assert installed == {"bin", "gradatim", "snakemake_logger_plugin_gradatim"}
    done = subprocess.run(
        [site / "bin/gradatim", "run", "data/demo/difficulty.parquet", "own.txt"],
        cwd=work,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (work / "data/demo/difficulty.parquet").is_file(), done.stderr
    assert (work / "own.txt").read_text() == "scoring train "
    assert str(site / "gradatim/pipeline/profiles/default") in done.stdout + done.stderr
    assert all(
        (site / "gradatim" / name).is_file()
        for name in (
            "py.typed",
            "workflow/settings/template.yaml",
            "workflow/report/templates/page.html.j2",
        )
    )

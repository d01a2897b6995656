import os
import subprocess
import sys
from pathlib import Path


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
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
    done = subprocess.run(
        [site / "bin/gradatim", "run", "-j8", "data/demo/difficulty.parquet"],
        cwd=work,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (work / "data/demo/difficulty.parquet").is_file(), done.stderr
    assert str(site / "workflow/profiles/default") in done.stdout + done.stderr
    assert (site / "workflow/report/page.html.j2").is_file()

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
from sacrebleu import corpus_chrf

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorials_commands_lead_to_two_verdicts_and_a_translation(tmp_path):
    blocks = re.findall(r"^```sh\n(.*?)^```", TUTORIAL.read_text(), re.DOTALL | re.MULTILINE)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for block in blocks:
        done = subprocess.run(
            ["bash", "-euc", block],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, block + done.stderr
    for name in ("mine_rarity_sqrt", "mine_mismatch_keep-80"):
        report = json.loads((tmp_path / f"reports/{name}.json").read_text())
        assert report["verdict"]["outcome"] in ("better", "worse", "no detectable difference")
    filtered = pl.read_parquet(tmp_path / report["runs"][-1]["folder"] / "served.parquet")
    assert 0.79 < filtered["max_percentile"].max() <= 0.8
    assert len(list(tmp_path.glob("data/mine/store/**/model.pt"))) == 6
    references = (tmp_path / "mine.en").read_text().splitlines()[:3]
    assert corpus_chrf(done.stdout.splitlines(), [references]).score > 60

"""The baseline's scores alone, for a question about a model or a corpus and not a curriculum."""

import sys
from pathlib import Path

from gradatim.scoring.storage.files import write_json
from gradatim.workflow.report.corpus_data import about_corpus
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.runs import FinishedRun, check_comparable, mean_metrics


def write_report(corpus: str, credits: Json, folders: list[Path], beam: int, numbers: Path) -> None:
    about = about_corpus(corpus, credits)
    runs = [FinishedRun.read("baseline", folder, beam) for folder in folders]
    check_comparable(runs)
    means = mean_metrics(runs)
    records = [run.record for run in runs]
    write_json(numbers, {"corpus": about, "runs": records, "means": {"baseline": means}})
    print(f"{numbers}: test BLEU {means['test_bleu']:.2f}", file=sys.stderr)
    for warning in about["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)

"""Runs one job from the file that its rule wrote, and records what the outputs were made from."""

import gc
import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path

from gradatim.scoring.errors import reported_errors
from gradatim.scoring.storage.provenance import DigestCache, delete_record, files_in, write_record
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.locks import end_with_workflow


def run_job(file: Path) -> None:
    call, cache = (
        json.loads(file.read_text(encoding="utf-8")),
        DigestCache(Path(paths.DIGEST_CACHE)),
    )
    module, _, name = call["job"].partition(":")
    job = getattr(import_module(module), name).model_validate(call["fields"])
    inputs, outputs = ([Path(each) for each in call[key]] for key in ("inputs", "outputs"))
    read = {str(path): cache.state(path, reread=True).digest for path in files_in(inputs)}
    for output in outputs:
        delete_record(output)
    job.run()
    written = {str(path): cache.state(path) for path in files_in(outputs)}
    record = {"request": call["request"], "inputs": read, "outputs": written}
    for output in outputs:
        write_record(output, {**record, "declared": call["outputs"], "finished_ns": time.time_ns()})


if __name__ == "__main__":
    gc.set_threshold(100_000)  # frequent collections slow the import of torch
    end_with_workflow()
    # Snakemake passes a job's threads to OpenMP, and to nothing else.
    if threads := os.environ.get("OMP_NUM_THREADS"):
        os.environ["POLARS_MAX_THREADS"] = threads
    with reported_errors():
        run_job(Path(sys.argv[1]))
    if "triton" not in sys.modules:  # which would log what is not collected as leaked
        gc.freeze()  # a last collection of torch's objects would only take time

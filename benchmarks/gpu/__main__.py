"""Checks the GPU against the CPU, times it against plain PyTorch, and trains to a result.

A call stops within 9 minutes, and writes its JSON after each check. The same command then carries
on with the checks that have failed or not yet run.
"""

import argparse
import json
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.gpu.checks import CHECKS, run_check
from benchmarks.gpu.setup import Result, Setup
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import reported_errors
from gradatim.scoring.storage.files import write_text

# Made once for all the checks' processes. None of them starts CUDA, which a fork would spoil.
SLOW_IMPORTS = ["benchmarks.gpu.checks", "transformers.modeling_utils"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("shards", type=Path)
    parser.add_argument(
        "--device", choices=["cuda", "mps", "cpu"], default="cuda", help="cpu runs at toy size"
    )
    parser.add_argument("--output", type=Path, default=Path("reports/gpu.json"))
    parser.add_argument(
        "--work", type=Path, default=Path("data/gpu-benchmark"), help="for the runs"
    )
    parser.add_argument(
        "--only", nargs="+", metavar="START", help=f"run, or rerun, some of: {', '.join(CHECKS)}"
    )
    parser.add_argument("--minutes", type=float, default=8.5, help="the most that this call takes")
    arguments = parser.parse_args()
    deadline = time.monotonic() + 60 * arguments.minutes
    with reported_errors():
        about = {"shards": ShardFolder(arguments.shards).digest(), "device": arguments.device}
    setup = Setup(arguments.shards, arguments.device, arguments.work, arguments.device == "cpu")
    setup.work.mkdir(parents=True, exist_ok=True)

    results = json.loads(arguments.output.read_text()) if arguments.output.exists() else about
    if any(results.get(key) != value for key, value in about.items()):
        sys.exit(f"{arguments.output} is of other shards or another device. Give another --output.")
    if arguments.only:
        names = [name for name in CHECKS if name.startswith(tuple(arguments.only))]
    else:
        names = [name for name in CHECKS if name not in results or _has_failed(results[name])]
    if arguments.only and not names:
        parser.error(f"no check starts with {' or '.join(arguments.only)}")

    for name in names:
        if (result := _run_until(deadline, name, setup)) is None:
            print(f"Out of time. Give the same command again for: {names[names.index(name) :]}")
            break
        results[name] = result
        _add_speed_ratios(results)
        write_text(arguments.output, json.dumps(results, indent=1))
        print(
            name,
            json.dumps({key: result[key] for key in result if key != "profile_ms"}),
            flush=True,
        )
        if name == "machine" and _has_failed(result):
            break
    if failed := [name for name in names if _has_failed(results.get(name, {}))]:
        sys.exit(f"Failed: {', '.join(failed)}")


def _has_failed(result: Result) -> bool:
    return not result.get("passed", True)


def _run_until(deadline: float, name: str, setup: Setup) -> Result | None:
    """The check's result, or None if time ran out."""
    output, started = setup.work / "result.json", time.monotonic()
    output.unlink(missing_ok=True)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_IMPORTS)
    process = context.Process(target=run_check, args=(name, setup, output))
    process.start()
    assert process.pid is not None
    try:
        process.join(max(0, deadline - started))
        status = process.exitcode
    finally:
        process.kill()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if status is None:
        return None
    if not output.exists():
        return {"passed": False, "error": f"its process ended with status {status}"}
    return {**json.loads(output.read_text()), "check_seconds": time.monotonic() - started}


def _add_speed_ratios(results: dict[str, Result]) -> None:
    key = "target_tokens_per_second"
    for name in filter(lambda name: "ours" in name, CHECKS):
        ours, plain = results.get(name, {}), results.get(name.partition("ours")[0] + "plain", {})
        if key in ours and key in plain:
            ours["times_plain"] = ours[key] / plain[key]


if __name__ == "__main__":
    main()

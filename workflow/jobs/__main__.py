"""Runs one job: `python -m workflow.job MODULE:FUNCTION name=text name:=json ...`.

Each argument is converted to the type that the function declares. Empty text is None.
"""

import gc
import json
import os
import sys
from importlib import import_module
from typing import get_type_hints

from pydantic import TypeAdapter

from gradatim.scoring.errors import InputError, explained
from gradatim.workflow.commands import EXPLAINED_FAILURE
from gradatim.workflow.jobs.locks import end_with_owner


def main(target: str, *words: str) -> None:
    end_with_owner()
    # Snakemake passes a job's threads to OpenMP, and to nothing else.
    if threads := os.environ.get("OMP_NUM_THREADS"):
        os.environ["POLARS_MAX_THREADS"] = threads
    module, _, name = target.partition(":")
    gc.disable()  # imports make many objects and no garbage
    function = getattr(import_module(module), name)
    gc.freeze()
    gc.enable()
    types = get_type_hints(function)
    arguments = {}
    for word in words:
        key, _, text = word.partition("=")
        value = json.loads(text) if key.endswith(":") else text or None
        key = key.removesuffix(":")
        arguments[key] = TypeAdapter(types[key]).validate_python(value)
    try:
        function(**arguments)
    except (InputError, OSError) as error:
        print(explained(error), file=sys.stderr)
        sys.exit(EXPLAINED_FAILURE)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
    # All outputs are closed. Tearing down Polars or torch would only take time.
    sys.stdout.flush()
    os._exit(0)

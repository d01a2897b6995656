"""`gradatim init`: a commented config.yaml to start from."""

from importlib.resources import files
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs import paths

TEMPLATE = files("gradatim.workflow.settings") / "template.yaml"


def init() -> None:
    try:
        with Path(paths.CONFIG).open("xb") as file:
            file.write(TEMPLATE.read_bytes())
    except FileExistsError:
        raise InputError(f"{paths.CONFIG} exists, and was left as it is.") from None
    print(f"Wrote {paths.CONFIG}. To try it: gradatim run reports/demo_rarity_sqrt.html")

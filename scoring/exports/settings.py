"""The curriculum of an export. Another trainer's updates are unknown, so time is counted in epochs."""

from pydantic import Field

from gradatim.scoring.settings import Section


class ExportSettings(Section):
    ramp: float = Field(default=1.0, gt=0, le=1000)  # epochs until competence is 1
    epochs: float = Field(default=2.0, gt=0, le=1000)  # in a paced file
    bins: int = Field(default=10, ge=1, le=100)
    seed: int = Field(default=1, ge=0, lt=2**32)

"""The workflow's side of the sequential rule.

An undecided report leaves a file that asks for more seeds. When the workflow has ended, the same command
starts again and plans with them. Snakemake's checkpoints would do that in one go, but plan unreliably.
"""

from pathlib import Path

from gradatim.scoring.storage.files import read_json, write_json


def ask_for_seeds(request: str, seeds: int) -> None:
    write_json(Path(request), {"seeds": seeds})


class Looks:
    def __init__(self, first_seeds: list[int], limit: int | None) -> None:
        self._first, self.limit = first_seeds, limit or len(first_seeds)
        self._planned: dict[str, int] = {}

    def seeds(self, request: str) -> list[int]:
        """A report's seeds. They stay the same for as long as this workflow runs."""
        if request not in self._planned:
            self._planned[request] = self._asked(request)
        start, more = max(self._first) + 1, self._planned[request] - len(self._first)
        return [*self._first, *(seed % 2**32 for seed in range(start, start + more))]

    def asks_for_more(self) -> bool:
        return any(self._asked(request) > seeds for request, seeds in self._planned.items())

    def _asked(self, request: str) -> int:
        asked = read_json(Path(request))["seeds"] if Path(request).exists() else len(self._first)
        return min(int(asked), self.limit)

"""Attention maps, with their pieces on both axes and a scale of weights."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gradatim.workflow.report.drawing.svg import Picture, element, text_width

Weights = Sequence[Sequence[float]]  # [query][key]
CELL, GAP, SHADES = 16, 24, 20
SCALE_TITLE, SCALE_STEP = "Attention weight", 5
DARKEST = (8, 48, 107)


@dataclass(frozen=True)
class Axis:
    title: str
    pieces: Sequence[str]

    @property
    def length(self) -> int:
        return CELL * len(self.pieces)

    @property
    def room(self) -> float:
        """The depth of its labels and title."""
        return 28 + max(map(text_width, self.pieces))


def heat_maps(rows: Sequence[Mapping[str, Weights]], queries: Axis, keys: Axis) -> Picture:
    """Draws rows of maps, each under its name. They share their pieces and their scale."""
    names = [name for row in rows for name in row]
    wide = max(keys.length, *map(text_width, [keys.title, *names])) + GAP / 2
    tall, left, top = max(queries.length, text_width(queries.title)) + GAP, queries.room, 26
    width = max(left + wide * len(rows[0]), text_width(SCALE_TITLE) + SCALE_STEP * SHADES + 50)
    title = f"Attention of each of the {queries.title.lower()} to the {keys.title.lower()}"
    picture = Picture(title, width, top + tall * len(rows) + keys.room)
    _scale(picture)
    maps = []
    for down, row in enumerate(rows):
        y = top + GAP + down * tall
        picture.label(8, y + (tall - GAP) / 2, queries.title, upright=False, font_weight="bold")
        for number, piece in enumerate(queries.pieces):
            picture.label(left - 4, y + CELL * (number + 0.5), piece, "end")
        for across, (name, weights) in enumerate(row.items()):
            x = left + across * wide
            picture.label(x, y - 10, name, "start")
            _cells(picture, x, y, weights)
            maps.append({"x": x, "y": y, "name": name, "weights": weights})
    for x in (left + across * wide for across in range(len(rows[0]))):
        for number, piece in enumerate(keys.pieces):
            picture.label(x + CELL * (number + 0.5), y + queries.length + 4, piece, "end", False)
        middle = x + (wide - GAP / 2) / 2
        picture.label(middle, y + queries.length + keys.room - 10, keys.title, font_weight="bold")
    picture.grids = {"cell": CELL, "queries": queries.pieces, "keys": keys.pieces, "maps": maps}
    return picture


def _cells(picture: Picture, x: float, y: float, weights: Weights) -> None:
    """One path for each shade is far smaller than a square for each cell."""
    squares: dict[int, str] = defaultdict(str)
    for query, row in enumerate(weights):
        for key, weight in enumerate(row):
            if shade := round(weight * SHADES):
                squares[shade] += f"M{key} {query}h1v1h-1z"
    shapes = [element("rect", width=len(weights[0]), height=len(weights), fill=_colour(0))]
    shapes += [element("path", d=path, fill=_colour(shade)) for shade, path in squares.items()]
    picture.add("g", "".join(shapes), transform=f"translate({x:.1f} {y:.1f}) scale({CELL})")


def _scale(picture: Picture) -> None:
    left = text_width(SCALE_TITLE) + 12
    picture.label(2, 10, SCALE_TITLE, "start")
    picture.label(left - 4, 10, "0", "end")
    for shade in range(SHADES + 1):
        box = {"x": left + SCALE_STEP * shade, "y": 4, "width": SCALE_STEP + 0.5, "height": 12}
        picture.add("rect", **box, fill=_colour(shade))
    picture.label(left + SCALE_STEP * (SHADES + 2), 10, "1", "start")


def _colour(shade: int) -> str:
    depth = 0.05 + 0.95 * shade / SHADES
    return "#" + "".join(f"{round(255 - depth * (255 - part)):02x}" for part in DARKEST)

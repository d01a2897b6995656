"""The axes, grid lines and legend around a chart's data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gradatim.workflow.report.drawing.svg import Picture, text_width

# A phone shows a chart at about this size, and a paper's column at about 7 points a letter.
WIDTH, HEIGHT = 400, 290
LEFT, RIGHT, BELOW, LINE = 58, WIDTH - 20, 44, 18
GRID = "#e5e7eb"
_PREFIXES = {1e9: "G", 1e6: "M", 1e3: "k"}


@dataclass(frozen=True)
class Style:
    """How a series looks. Dashes tell lines apart in grey print too."""

    colour: str
    dashes: str = "none"


class Scale:
    """Maps values to pixels, over a range that is widened to round ticks."""

    def __init__(self, values: Iterable[float], start: float, end: float, spacing: int) -> None:
        ordered = sorted(values) or [0]
        low, high = ordered[0], ordered[-1]
        if math.isclose(low, high):
            low, high = low - (abs(low) or 1), high + (abs(high) or 1)
        rough = (high - low) / max(2, abs(end - start) / spacing)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        self.ticks = [number * step for number in range(first, last + 1)]
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self._start + share * (self._end - self._start)

    def spell(self, tick: float) -> str:
        largest = max(map(abs, self.ticks))
        unit = next((size for size in _PREFIXES if tick and largest >= max(size, 1e4)), 1)
        return f"{tick / unit:,.6g}{_PREFIXES.get(unit, '')}".replace("-", "−")


def x_axis(
    picture: Picture, values: Iterable[float], title: str, top: float, left: float = LEFT
) -> Scale:
    x, bottom = Scale(values, left, RIGHT, 48), picture.height - BELOW
    for tick in x.ticks:
        picture.add("line", x1=x(tick), x2=x(tick), y1=top, y2=bottom, stroke=GRID)
        picture.label(x(tick), bottom + 13, x.spell(tick))
    x_title(picture, title, left)
    return x


def x_title(picture: Picture, title: str, left: float = LEFT) -> None:
    picture.label(
        min((left + RIGHT) / 2, WIDTH - text_width(title) / 2), picture.height - 11, title
    )


def y_axis(picture: Picture, values: Iterable[float], title: str, top: float) -> Scale:
    bottom = picture.height - BELOW
    y = Scale(values, bottom, top, 26)
    for tick in y.ticks:
        picture.add("line", x1=LEFT, x2=RIGHT, y1=y(tick), y2=y(tick), stroke=GRID)
        picture.label(LEFT - 6, y(tick), y.spell(tick), "end")
    picture.label(9, (top + bottom) / 2, title, upright=False)
    return y


def legend(picture: Picture, styles: Mapping[str, Style], of_lines: bool) -> float:
    """Names the series above the chart, which grows to make room. Returns the top of the plot."""
    x, y = 4.0, 10
    for name, style in styles.items():
        width = 32 + text_width(name)
        if x > 4 and x + width > WIDTH:
            x, y, picture.height = 4, y + LINE, picture.height + LINE
        dashes, thickness = (style.dashes, 2) if of_lines else ("none", 10)
        pen = {"stroke": style.colour, "stroke_width": thickness, "stroke_dasharray": dashes}
        picture.add("line", x1=x, x2=x + 20, y1=y, y2=y, data_legend=name, **pen)
        picture.label(x + 25, y, name, "start", data_legend=name)
        x += width
    return y + LINE + 2

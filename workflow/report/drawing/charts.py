"""Line charts, bar charts, histograms and intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import Any

from gradatim.workflow.report.drawing import axes
from gradatim.workflow.report.drawing.axes import BELOW, HEIGHT, LEFT, RIGHT, WIDTH, Style
from gradatim.workflow.report.drawing.svg import Picture, element, text_width
from gradatim.workflow.report.tables.table import spelled

Rows = Sequence[Mapping[str, Any]]
Field = tuple[str, str]  # its name and its title
GREY, BLUE, INK = Style("#8b929e", "5 3"), Style("#0b5cb0"), Style("#111827", "8 3")
ORANGE, PURPLE = Style("#d97706", "1.5 2.5"), Style("#9333ea", "7 2 2 2")
MOST_DOTS = 40  # on one line
NAME_LETTERS = 22  # on each line of an interval's name


def lines(rows: Rows, x: Field, y: Field, styles: Mapping[str, Style]) -> Picture:
    """A line for each `arm` and `seed`."""
    found: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        if row.get(x[0]) is not None and row.get(y[0]) is not None:
            found[row["arm"], row["seed"]].append((row[x[0]], row[y[0]]))
    every = [point for points in found.values() for point in points]
    picture = Picture(f"{y[1]} against {x[1]}", WIDTH, HEIGHT)
    top = axes.legend(picture, _used(styles, rows), of_lines=True)
    up = axes.y_axis(picture, (point[1] for point in every), y[1], top)
    across = axes.x_axis(picture, (point[0] for point in every), x[1], top)
    for (arm, seed), points in found.items():
        style, places = styles[arm], [(across(a), up(b)) for a, b in sorted(points)]
        path = " ".join(f"{a:.1f},{b:.1f}" for a, b in places)
        pen = {"stroke": style.colour, "stroke_width": 1.5, "stroke_dasharray": style.dashes}
        shapes = [element("polyline", points=path, fill="none", **pen)]
        if len(places) <= MOST_DOTS:
            shapes += [element("circle", cx=a, cy=b, r=2.3) for a, b in places]
        picture.add("g", "".join(shapes), fill=style.colour, data_series=arm)
        for a, b in points:
            text = f"{arm}, seed {seed}\n{y[1]}: {_short(b)}\n{x[1]}: {_short(a)}"
            picture.tip(across(a), up(b), text)
    return picture


def grouped_bars(
    rows: Rows, title: str, y: Field, size: str, styles: Mapping[str, Style]
) -> Picture:
    """A bar for each `group` and `arm`. `size` is the field that says how large the group is."""
    rows = [row for row in rows if row["arm"] in styles and row[y[0]] is not None]
    groups, arms = list(dict.fromkeys(row["group"] for row in rows)), _used(styles, rows)
    picture = Picture(f"{y[1]} by {title}", WIDTH, HEIGHT, picks_along="x")
    top = axes.legend(picture, arms, of_lines=False)
    up = axes.y_axis(picture, [0, *(row[y[0]] for row in rows)], y[1], top)
    band = (RIGHT - LEFT) / max(1, len(groups))
    for number, group in enumerate(groups):
        picture.label(LEFT + (number + 0.5) * band, up(0) + 13, group)
    axes.x_title(picture, title)
    for row in rows:
        arm, value, width = row["arm"], row[y[0]], 0.8 * band / len(arms)
        left = LEFT + (groups.index(row["group"]) + 0.1) * band + list(arms).index(arm) * width
        box = {"x": left, "y": up(value), "width": width - 1, "height": up(0) - up(value)}
        picture.add("rect", **box, fill=arms[arm].colour, data_series=arm)
        text = f"{arm}, {row['group']} ({row[size]:,} {size})\n{y[1]}: {_short(value)}"
        picture.tip(left + width / 2, up(value), text)
    return picture


def histogram(bins: Rows, title: str, cut: float | None = None) -> Picture:
    """Each bin has a `start`, an `end` and its `share` of the pairs. Those past a `cut` are grey."""
    picture, top = Picture(f"Histogram of {title}", WIDTH, 240, picks_along="x"), 24
    up = axes.y_axis(picture, [0, *(100 * each["share"] for each in bins)], "Pairs, %", top)
    ends = [bins[0]["start"], bins[-1]["end"], *([] if cut is None else [cut])]
    across = axes.x_axis(picture, ends, title, top)
    for start, end, share in ((each["start"], each["end"], each["share"]) for each in bins):
        style, width = BLUE if cut is None or start <= cut else GREY, across(end) - across(start)
        box = {"x": across(start), "y": up(100 * share), "width": 0.9 * width}
        picture.add("rect", **box, height=up(0) - box["y"], fill=style.colour)
        text = f"From {_short(start)}, under {_short(end)}\n{share:.2%} of pairs"
        picture.tip(box["x"] + width / 2, box["y"], text)
    if cut is not None:
        picture.add("line", x1=across(cut), x2=across(cut), y1=18, y2=up(0), stroke=INK.colour)
        picture.label(across(cut), 9, "cut")
    return picture


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    interval: Sequence[float] | None = None
    style: Style = BLUE


def intervals(estimates: Sequence[Estimate], title: str) -> Picture:
    """A row for each difference, with its interval if it has one, beside a line at zero."""
    names = [wrap(each.name, NAME_LETTERS) for each in estimates]
    pitch = 7 + 15 * max(map(len, names), default=1)
    left = 16 + max((text_width(line) for name in names for line in name), default=0)
    picture = Picture(title, WIDTH, pitch * len(names) + 4 + BELOW, picks_along="y")
    ends = (end for each in estimates for end in each.interval or [each.value])
    across = axes.x_axis(picture, [0, *ends], title, 0, left)
    bottom = picture.height - BELOW
    picture.add("line", x1=across(0), x2=across(0), y1=0, y2=bottom, stroke=INK.colour)
    for row, (each, name) in enumerate(zip(estimates, names, strict=True)):
        y, colour, text = 2 + (row + 0.5) * pitch, each.style.colour, spelled(each.value, "+.2f")
        for number, line in enumerate(name):
            picture.label(left - 12, y + 15 * (number - (len(name) - 1) / 2), line, "end")
        if each.interval:
            low, high = map(across, each.interval)
            picture.add("line", x1=low, x2=high, y1=y, y2=y, stroke=colour, stroke_width=2.5)
            text += ", from {} to {}".format(*(spelled(end, "+.2f") for end in each.interval))
        picture.add("circle", cx=across(each.value), cy=y, r=4.5, fill=colour)
        picture.tip(across(each.value), y, f"{each.name}\n{text}")
    return picture


def _used(styles: Mapping[str, Style], rows: Rows) -> dict[str, Style]:
    arms = {row["arm"] for row in rows}
    return {arm: style for arm, style in styles.items() if arm in arms}


def _short(value: float) -> str:
    return spelled(value, ",.0f" if abs(value) >= 1000 else ".4g")

"""Describes each kind of chart as data. The page's own script draws them, as SVG."""

from collections.abc import Mapping
from typing import Any

from gradatim.workflow.report.page import Json

Field = tuple[str, str]  # its name and its title
BLUE, GREY, ORANGE, PURPLE, INK = "#0b6bcb", "#6b7280", "#d97706", "#9333ea", "#111827"


def _legend(rows: list[Json], field: str, colours: Mapping[str, str]) -> list[tuple[str, str]]:
    shown = {row[field] for row in rows}
    return [(name, colour) for name, colour in colours.items() if name in shown]


def lines(
    rows: list[Json],
    x: Field,
    y: Field,
    colours: Mapping[str, str],
    series: str = "arm",
    points: bool = True,
) -> Json:
    """A line for each series and seed."""
    found: dict[tuple[str, int], list[tuple[float, float]]] = {}
    for row in rows:
        if row.get(x[0]) is not None and row.get(y[0]) is not None:
            found.setdefault((row[series], row["seed"]), []).append((row[x[0]], row[y[0]]))
    return {
        "kind": "lines",
        "xTitle": x[1],
        "yTitle": y[1],
        "legend": _legend(rows, series, colours),
        "marksPoints": points,
        "lines": [
            {"series": name, "seed": seed, "points": sorted(each)}
            for (name, seed), each in found.items()
        ],
    }


def grouped_bars(
    rows: list[Json], title: str, y: Field, size: str, colours: Mapping[str, str]
) -> Json:
    """A bar for each `group` and `arm`. `size` is the field that says how large the group is."""
    return {
        "kind": "groupedBars",
        "xTitle": title,
        "yTitle": y[1],
        "legend": _legend(rows, "arm", colours),
        "bars": [
            {
                "group": row["group"],
                "series": row["arm"],
                "value": row[y[0]],
                "size": f"{row[size]:,} {size}",
            }
            for row in rows
            if row[y[0]] is not None
        ],
    }


def histogram(bins: list[Json], title: str) -> Json:
    """Each bin has a `start`, an `end` and its `share` of the pairs."""
    return {
        "kind": "histogram",
        "xTitle": title,
        "yTitle": "Share of pairs, %",
        "colour": BLUE,
        "bins": bins,
    }


def intervals(rows: list[Json]) -> Json:
    """A `difference` between its `low` and `high`, for each `name`."""
    title = "Test BLEU, curriculum minus baseline"
    return {"kind": "intervals", "xTitle": title, "colour": BLUE, "rows": rows}


def heat_maps(weights: list[Any], queries: list[str], keys: list[str]) -> Json:
    """A map for each layer and head, from [layer][head][query][key]."""
    return {"kind": "heatMaps", "weights": weights, "queries": queries, "keys": keys}

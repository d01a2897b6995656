"""Kinds of chart, as Vega-Lite specifications. Users' text reaches them only as data."""

from collections.abc import Mapping
from typing import Any

import altair as alt

from workflow.report.runs import Json

Field = tuple[str, str]  # its name and its title
BLUE, GREY, ORANGE, PURPLE, INK = "#0b6bcb", "#6b7280", "#d97706", "#9333ea", "#111827"


def _finished(chart: Any, height: int | None = 260) -> Json:
    sized = chart.properties(width="container", height=height) if height else chart
    styled = sized.configure_axis(gridColor="#eef0f3", tickCount=6).configure_view(stroke=None)
    return dict(styled.to_dict(validate=False))


def _rows(rows: list[Json], *fields: str) -> Any:
    return alt.Chart({"values": [{field: row.get(field) for field in fields} for row in rows]})


def _series(rows: list[Json], field: str, colours: Mapping[str, str]) -> Json:
    """Colours by series. A click in the legend brings one forward."""
    shown = [name for name in colours if any(row[field] == name for row in rows)]
    scale = alt.Scale(domain=shown, range=[colours[name] for name in shown])
    legend = alt.Legend(title=None, orient="top", symbolOpacity=1, columns=4)
    return {
        "color": alt.Color(f"{field}:N", scale=scale, legend=legend),
        "opacity": alt.condition({"param": "picked"}, alt.value(0.85), alt.value(0.12)),
    }


def _picker(field: str) -> Any:
    return alt.selection_point("picked", fields=[field], bind="legend")


def _tip(field: Field) -> alt.Tooltip:
    return alt.Tooltip(f"{field[0]}:Q", title=field[1], format=",.4~r")


def lines(
    rows: list[Json],
    x: Field,
    y: Field,
    colours: Mapping[str, str],
    series: str = "arm",
    points: bool = True,
) -> Json:
    """A line for each series and seed."""
    chart = (
        _rows(rows, x[0], y[0], series, "seed")
        .mark_line(point=points and alt.OverlayMarkDef(size=22), strokeWidth=1.5)
        .encode(
            x=alt.X(
                f"{x[0]}:Q", title=x[1], axis=alt.Axis(format="~s" if "token" in x[0] else ",~r")
            ),
            y=alt.Y(f"{y[0]}:Q", title=y[1], scale=alt.Scale(zero=False)),
            detail="seed:N",
            tooltip=[f"{series}:N", "seed:N", _tip(x), _tip(y)],
            **_series(rows, series, colours),
        )
    )
    return _finished(chart.add_params(_picker(series)))


def grouped_bars(
    rows: list[Json], title: str, y: Field, size: str, colours: Mapping[str, str]
) -> Json:
    """A bar for each `group` and `arm`. `size` is the field that says how large the group is."""
    chart = (
        _rows(rows, "group", "arm", y[0], size)
        .mark_bar()
        .encode(
            x=alt.X("group:N", title=title, sort=None, axis=alt.Axis(labelAngle=0)),
            xOffset=alt.XOffset("arm:N", sort=list(colours)),
            y=alt.Y(f"{y[0]}:Q", title=y[1]),
            tooltip=["group:N", "arm:N", _tip(y), f"{size}:Q"],
            **_series(rows, "arm", colours),
        )
    )
    return _finished(chart.add_params(_picker("arm")))


def histogram(bins: list[Json], title: str) -> Json:
    chart = (
        _rows(bins, "start", "end", "share")
        .mark_bar(color=BLUE, binSpacing=1)
        .encode(
            x=alt.X("start:Q", title=title, bin="binned", axis=alt.Axis(format=",~r")),
            x2="end:Q",
            y=alt.Y("share:Q", title="Share of pairs", axis=alt.Axis(format="%")),
            tooltip=[_tip(("start", "from")), alt.Tooltip("share:Q", format=".2%")],
        )
    )
    return _finished(chart, height=200)


def intervals(rows: list[Json]) -> Json:
    """A `difference` between its `low` and `high`, for each `name`."""
    base = _rows(rows, "name", "difference", "low", "high").encode(
        y=alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelLimit=260)),
        tooltip=[
            "name:N",
            *(alt.Tooltip(f"{end}:Q", format="+.2f") for end in ("difference", "low", "high")),
        ],
    )
    title = "Test BLEU, curriculum minus baseline"
    chart = alt.layer(
        base.mark_rule(color=BLUE, strokeWidth=2).encode(
            x=alt.X("low:Q", title=title), x2="high:Q"
        ),
        base.mark_circle(color=BLUE, size=70, opacity=1).encode(
            x=alt.X("difference:Q", title=title)
        ),
        alt.Chart({"values": [{}]}).mark_rule(color=INK).encode(x=alt.datum(0)),
    )
    return _finished(chart, height=30 * len(rows) + 10)


def heat_maps(weights: list[Any], queries: list[str], keys: list[str]) -> Json:
    """A map for each layer and head, from [layer][head][query][key]."""
    rows = [
        {
            "layer": f"Layer {layer}",
            "head": f"Head {head}",
            "w": [each for row in cells for each in row],
        }
        for layer, heads in enumerate(weights, 1)
        for head, cells in enumerate(heads, 1)
    ]
    chart = (
        alt.Chart({"values": rows})
        .transform_flatten(["w"])
        .transform_window(place="row_number()", groupby=["layer", "head"])
        .transform_calculate(
            q="floor((datum.place - 1) / length(keyNames))",
            k="(datum.place - 1) % length(keyNames)",
        )
        .transform_calculate(piece="queryNames[datum.q]", attends_to="keyNames[datum.k]")
        .mark_rect(aria=False)
        .encode(
            x=alt.X(
                "k:O", title=None, axis=alt.Axis(labelExpr="keyNames[datum.value]", labelAngle=-90)
            ),
            y=alt.Y("q:O", title=None, axis=alt.Axis(labelExpr="queryNames[datum.value]")),
            color=alt.Color(
                "w:Q", scale=alt.Scale(range=["#f8fafc", "#08306b"], domain=[0, 1]), legend=None
            ),
            row=alt.Row("layer:N", title=None, sort=None),
            column=alt.Column("head:N", title=None, sort=None),
            tooltip=["piece:N", "attends_to:N", alt.Tooltip("w:Q", title="weight")],
        )
        .properties(width=alt.Step(17), height=alt.Step(17))
        .add_params(alt.param("queryNames", value=queries), alt.param("keyNames", value=keys))
    )
    return _finished(chart, height=None)

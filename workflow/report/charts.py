"""The page's charts, as Vega-Lite specifications."""

from typing import Any

import altair as alt

from workflow.report.experiment import Json

ARM_COLOURS = {"baseline": "#6b7280", "curriculum": "#0b6bcb"}
SERVED_SERIES = {
    "competence": ("competence", "#111827"),
    "max_percentile": ("hardest served", "#e8890c"),
    "mean_percentile": ("mean served", "#0b6bcb"),
}


def charts(report: Json) -> dict[str, Json]:
    points = [
        {"arm": run["arm"], "seed": run["seed"], **point}
        for run in report["runs"]
        for point in run["curve"]
    ]
    return {
        "bleu-by-update": _finished(_dev_bleu(points, "step", "Updates")),
        "bleu-by-second": _finished(_dev_bleu(points, "seconds", "Training seconds")),
        "served": _finished(_served(report["served"])),
    }


def _colours(field: str, colours: dict[str, str]) -> alt.Color:
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="top"))


def _dev_bleu(points: list[Json], field: str, title: str) -> alt.Chart:
    chart: alt.Chart = (
        alt.Chart({"values": points})
        .mark_line(point=alt.OverlayMarkDef(size=18), strokeWidth=1.5, opacity=0.8)
        .encode(
            x=alt.X(f"{field}:Q", title=title),
            y=alt.Y("dev_bleu:Q", title="Dev BLEU"),
            color=_colours("arm", ARM_COLOURS),
            detail="seed:N",
            tooltip=[
                "arm:N",
                "seed:N",
                "step:Q",
                alt.Tooltip("seconds:Q", format=".0f"),
                alt.Tooltip("dev_bleu:Q", format=".2f"),
            ],
        )
    )
    return chart


def _served(served: dict[int, list[Json]]) -> alt.Chart:
    points = [
        {"seed": seed, "step": point["step"], "series": name, "percentile": point[field]}
        for seed, stretches in served.items()
        for point in stretches
        for field, (name, _) in SERVED_SERIES.items()
    ]
    is_limit = alt.datum.series == "competence"
    chart: alt.Chart = (
        alt.Chart({"values": points})
        .mark_line()
        .encode(
            x=alt.X("step:Q", title="Updates"),
            y=alt.Y("percentile:Q", title="Difficulty percentile", scale=alt.Scale(domain=[0, 1])),
            color=_colours("series", dict(SERVED_SERIES.values())),
            strokeWidth=alt.condition(is_limit, alt.value(3), alt.value(1.2)),
            strokeDash=alt.condition(is_limit, alt.value([4, 4]), alt.value([1, 0])),
            detail="seed:N",
        )
    )
    return chart


def _finished(chart: alt.Chart) -> dict[str, Any]:
    styled = chart.properties(width="container", height=260).configure_axis(
        gridColor="#eef0f3", tickCount=6
    )
    return dict(styled.configure_view(stroke=None).to_dict())

"""The charts of an experiment's page."""

from gradatim.workflow.report.drawing import charts
from gradatim.workflow.report.drawing.heat_maps import Axis, heat_maps
from gradatim.workflow.report.drawing.svg import Charts, Picture
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.verdict_views import verdict_charts

ARMS = {
    "baseline": charts.GREY,
    "curriculum": charts.BLUE,
    "random": charts.ORANGE,
    "hard-first": charts.PURPLE,
}
SERVED = {
    "competence": ("competence", charts.INK),
    "max_percentile": ("hardest served", charts.ORANGE),
    "mean_percentile": ("mean served", charts.BLUE),
}
TIMES = {"step": "Updates", "target_tokens": "Target tokens", "seconds": "Training seconds"}
# Each curve's chart, with its field and title.
CURVES = {
    "dev-bleu": ("dev_bleu", "Dev BLEU"),
    "test-bleu": ("test_bleu", "Test BLEU"),
    "dev-loss": ("dev_loss", "Dev loss"),
    "dev-loss-admitted": ("dev_loss_admitted", "Dev loss, admitted pairs"),
    "training-loss": ("loss", "Training loss"),
    "dev-accuracy": ("dev_accuracy", "Dev token accuracy"),
}
PIECES = {
    "source_pieces": "Source pieces",
    "output_pieces": "Output pieces",
    "input_pieces": "Earlier output",
}
# For each kind of attention: its name, whose pieces attend, and to which.
ATTENTION = {
    "source": ("output to source", "output_pieces", "source_pieces"),
    "encoder": ("source to itself", "source_pieces", "source_pieces"),
    "decoder": ("output to itself", "output_pieces", "input_pieces"),
}


def experiment_charts(report: Json) -> Charts:
    points = [
        {"arm": run["arm"], "seed": run["seed"], **point}
        for run in report["runs"]
        for point in run["curve"]
    ]
    found: Charts = {
        name: {time[1]: charts.lines(points, time, curve, ARMS) for time in TIMES.items()}
        for name, curve in CURVES.items()
    }
    bleu, breakdowns = ("bleu", "Test BLEU"), report["breakdowns"]
    for name, (title, value, size) in {
        "length": ("Source words", bleu, "sentences"),
        "difficulty": ("Difficulty percentile", bleu, "sentences"),
        "frequency": ("Times in the training targets", ("f_measure", "Word F-measure"), "words"),
    }.items():
        found[f"by-{name}"] = {"": charts.grouped_bars(breakdowns[name], title, value, size, ARMS)}
    if report["budgets"]:
        costs = {"steps": "Updates", "seconds_with_scoring": "Seconds, with scoring"}
        found["budgets"] = {
            cost[1]: charts.lines(report["budgets"], cost, ("test_bleu", "Test BLEU"), ARMS)
            for cost in costs.items()
        }
    if report["trials"]:
        trials = [{**trial, "arm": "trial"} for trial in report["trials"]]
        axes = ("percent", "Pairs kept, %"), ("dev_bleu", "Dev BLEU")
        found["trials"] = {"": charts.lines(trials, *axes, {"trial": charts.BLUE})}
    found["served"] = {"": _served(report["served"])}
    if attention := _every_head(report["attention"]):
        found["attention"] = attention
    return verdict_charts(report) | found | _of_losses(report["translations"]["losses"])


def _served(served: dict[int, list[Json]]) -> Picture:
    points = [
        {"seed": seed, "step": point["step"], "arm": name, "percentile": point[field]}
        for seed, stretches in served.items()
        for point in stretches
        for field, (name, _) in SERVED.items()
    ]
    axes = ("step", "Updates"), ("percentile", "Difficulty percentile")
    return charts.lines(points, *axes, dict(SERVED.values()))


def _every_head(arms: dict[str, list[Json]]) -> dict[str, Picture]:
    return {
        f"{arm.capitalize()}, sentence {number}: {name}": heat_maps(
            [
                {f"Layer {layer}, head {head}": each for head, each in enumerate(heads, 1)}
                for layer, heads in enumerate(sentence["weights"][kind], 1)
            ],
            *_axes(sentence, kind),
        )
        for kind, (name, *_) in ATTENTION.items()
        for arm, sentences in arms.items()
        for number, sentence in enumerate(sentences, 1)
        if kind in sentence["weights"]
    }


def _of_losses(losses: list[Json]) -> Charts:
    return {
        f"loss-{number}-{arm}": {
            "": heat_maps([{arm.capitalize(): each["weights"]}], *_axes(each, "source"))
        }
        for number, sentence in enumerate(losses, 1)
        for arm, each in sentence["attention"].items()
    }


def _axes(sentence: Json, kind: str) -> tuple[Axis, Axis]:
    # Few fonts have SentencePiece's mark for the start of a word.
    queries, keys = (
        Axis(PIECES[side], [piece.replace("▁", "_") for piece in sentence[side]])
        for side in ATTENTION[kind][1:]
    )
    return queries, keys

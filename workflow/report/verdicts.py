"""The part of a report that every comparison shares: the verdicts, and what to do if undecided."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from gradatim.train.evaluation.comparison import BLEU, Evaluation
from gradatim.train.evaluation.more_seeds import forecast, largest_gain, next_look
from gradatim.train.evaluation.significance import Verdict
from gradatim.workflow.report.page import Json


@dataclass(frozen=True)
class Question:
    """Which arm is judged against which, and by what rules."""

    baseline: str
    candidate: str
    seeds: list[int]
    first_look: int  # the number of seeds when the verdict was first seen
    worthwhile_gain: float
    needs_seeds: bool = True  # if it is about a method, and not about two given models
    seconds_a_seed: float | None = None
    command: str | None = None  # that adds seeds, but for its `--config` values
    max_seeds: int = 0  # the limit of the sequential rule


def verdicts(evaluations: Mapping[str, Evaluation], question: Question) -> Json:
    """The main verdict is that of BLEU on the first test set."""
    main = next(iter(evaluations.values()))
    verdict = judged(main, question)
    return {
        "arms": {"baseline": question.baseline, "candidate": question.candidate},
        "seeds": question.seeds,
        "command": question.command,
        "verdict": {
            **verdict_of(main, question, question.candidate),
            "first_look": question.first_look,
            "worthwhile_gain": question.worthwhile_gain,
            "largest_gain": largest_gain(verdict, question.worthwhile_gain),
            "next_look": next_look(verdict, question.worthwhile_gain, question.max_seeds),
            "more_seeds": _more_seeds(verdict, question),
        },
        "tests": {name: _test(each, question) for name, each in evaluations.items()},
    }


def judged(evaluation: Evaluation, question: Question, metric: str = BLEU) -> Verdict:
    is_later_look = evaluation.seeds > question.first_look
    verdict = evaluation.verdict(question.baseline, question.candidate, metric, is_later_look)
    if evaluation.seeds == 1 and question.needs_seeds:
        return replace(verdict, outcome="one seed", interval=None)
    return verdict


def verdict_of(evaluation: Evaluation, question: Question, arm: str) -> Json:
    """One arm's verdict in BLEU against the question's baseline."""
    verdict = judged(evaluation, replace(question, candidate=arm))
    return {
        **asdict(verdict),
        "baseline_bleu": verdict.baseline,
        "curriculum_bleu": verdict.candidate,
        "reason": evaluation.refusal(question.baseline, arm),
    }


def _test(evaluation: Evaluation, question: Question) -> Json:
    groups = evaluation.test.groups
    return {
        "sentences": len(groups.numbers),
        "groups": len(groups),
        "resampled": groups.unit,
        "reason": evaluation.refusal(question.baseline, question.candidate),
        "warnings": evaluation.warnings(),
        "metrics": {
            name: {
                "signature": scored.metric.signature,
                "higher_is_better": scored.higher_is_better,
                "scores": {arm: evaluation.scores(arm, name) for arm in evaluation.arms},
                "verdict": asdict(judged(evaluation, question, name)),
            }
            for name, scored in evaluation.scored.items()
        },
    }


def _more_seeds(verdict: Verdict, question: Question) -> Json | None:
    plan = forecast(verdict, question.worthwhile_gain)
    if plan is None:
        return None
    more = plan.seeds and plan.seeds - len(question.seeds)
    command = question.command and more and f"{question.command} max_seeds={plan.seeds}"
    if command and largest_gain(verdict, question.worthwhile_gain) is not None:
        command += " worthwhile_gain=0"  # or the rule would stop at today's finding
    return {
        **asdict(plan),
        "more": more,
        "seconds": more and question.seconds_a_seed and more * question.seconds_a_seed,
        "command": command,
    }


def summary(report: Json) -> str:
    """The verdict in a few lines, for the terminal."""
    verdict, arms = report["verdict"], report["arms"]
    interval = (
        ", interval {:+.2f} to {:+.2f}".format(*verdict["interval"]) if verdict["interval"] else ""
    )
    lines = [
        f"{verdict['outcome']} ({verdict['difference']:+.2f} BLEU{interval}; {arms['candidate']} "
        f"{verdict['candidate']:.2f}, {arms['baseline']} {verdict['baseline']:.2f})",
        verdict["reason"],
    ]
    if verdict["interval"] and not verdict["spread"]:
        lines.append("With one file a side, only the test set's luck is counted.")
    if verdict["largest_gain"] is not None:
        lines.append(f"There is no gain larger than {verdict['largest_gain']:.2f} BLEU.")
    if verdict["next_look"]:
        lines.append(f"Going on to {verdict['next_look']} seeds.")
    elif (plan := verdict["more_seeds"]) and plan["seeds"]:
        how = plan["command"] or f"add them, and give --first-look {verdict['first_look']}"
        lines.append(f"About {plan['seeds']} seeds in all would settle it: {how}")
    elif plan and plan["obstacle"] == "test set":
        lines.append("No number of seeds would settle it. It takes a larger test set.")
    lines += [f"Warning: {each}" for test in report["tests"].values() for each in test["warnings"]]
    return "\n".join(filter(None, lines))

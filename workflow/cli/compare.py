"""`gradatim compare`: a verdict on any two systems, from their output files."""

from pathlib import Path

from gradatim.scoring.errors import InputError, unknown
from gradatim.train.evaluation.comparison import BLEU, CHRF, Evaluation, EvaluationSet, Output
from gradatim.workflow.report.comparison_page import write_report
from gradatim.workflow.report.line_files import filled_length, fitted, read_lines, read_scores
from gradatim.workflow.report.verdicts import Question


def compare(
    reference: list[Path],
    baseline: list[Path],
    candidate: list[Path],
    output: Path,
    source: Path | None,
    documents: Path | None,
    language: str,
    tokeniser: str | None,
    no_chrf: bool,
    metric: list[list[str]],
    lower_is_better: list[str],
    worthwhile_gain: float,
    first_look: int | None,
) -> None:
    _check_seeds(baseline, candidate, first_look)
    systems, seeds = baseline + candidate, len(baseline)
    own = _own_metrics(metric, lower_is_better, len(systems))
    files = {"reference": reference, "baseline": baseline, "candidate": candidate}
    files |= {name: [path] for name, path in (("source", source), ("documents", documents)) if path}
    texts = [path for some in files.values() for path in some]
    _check_output(output, [*texts, *(path for some in own.values() for path in some)])
    language = _checked_language(language)

    read = {path: read_lines(path, language) for path in texts}
    # A blank line at the end is a sentence only if the reference has it too, and some file fills it.
    sentences = min(len(read[reference[0]]), max(map(filled_length, read.values())))
    if not filled_length(read[reference[0]]):
        raise InputError(f"{reference[0]} has only blank lines.")
    lines = {path: fitted(path, each, sentences) for path, each in read.items()}
    test = EvaluationSet(
        lines[reference[0]],
        other_references=list(zip(*(lines[path] for path in reference[1:]), strict=True)),
        sources=lines[source] if source else None,
        documents=[line.strip() for line in lines[documents]] if documents else None,
        language=language,
        tokeniser=tokeniser,
    )
    outputs = [
        Output(lines[path], {name: read_scores(some[run], sentences) for name, some in own.items()})
        for run, path in enumerate(systems)
    ]
    arms = {"baseline": outputs[:seeds], "candidate": outputs[seeds:]}
    numbered = list(range(1, seeds + 1))
    about = {
        "title": f"{candidate[0]} against {baseline[0]}",
        "languages": ["", language],
        "files": {name: list(map(str, some)) for name, some in (own | files).items()},
    }
    write_report(
        {"test": Evaluation(test, arms, not no_chrf, lower_is_better)},
        Question(
            "baseline",
            "candidate",
            numbered,
            first_look or seeds,
            worthwhile_gain,
            needs_seeds=False,
        ),
        about,
        output,
        output.with_suffix(".json"),
        f"{output.stem}_{_short_name(candidate[0], baseline[0])}_vs_{_short_name(baseline[0], candidate[0])}",
    )


def _short_name(file: Path, other: Path) -> str:
    """The parts of a file's path that tell it from the other side's."""
    name = "_".join(part for part in file.parts if part not in other.parts)
    return name.removesuffix(".txt")[-50:]


def _check_seeds(baseline: list[Path], candidate: list[Path], first_look: int | None) -> None:
    if len(baseline) != len(candidate):
        raise InputError(
            f"--baseline has {len(baseline)} files and --candidate has {len(candidate)}. Give each "
            "a file for each seed, in the same order."
        )
    for files in (baseline, candidate):
        if len({path.resolve() for path in files}) < len(files):
            raise InputError(f"{' '.join(map(str, files))}: one file is named twice, as two seeds.")
    if first_look is not None and not 1 <= first_look <= len(baseline):
        raise InputError(f"--first-look must be from 1 to {len(baseline)}, the number of seeds.")


def _own_metrics(given: list[list[str]], lower: list[str], runs: int) -> dict[str, list[Path]]:
    own: dict[str, list[Path]] = {}
    for name, *files in given:
        if name in (BLEU, CHRF, *own):
            raise InputError(f"--metric: there is already a metric called {name}.")
        if len(files) != runs:
            raise InputError(
                f"--metric {name} needs {runs} files after its name: one for each baseline, and then "
                "one for each candidate."
            )
        own[name] = list(map(Path, files))
    for name in set(lower) - set(own):
        raise InputError(f"--lower-is-better: {unknown('metric', name, own)}")
    return own


def _check_output(page: Path, inputs: list[Path]) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"-o {page}: name the page, as in cmp.html. Its JSON is written beside it."
        )
    for path in inputs:
        if path.resolve() in (page.resolve(), page.with_suffix(".json").resolve()):
            raise InputError(f"-o {page} would overwrite {path}.")


def _checked_language(code: str) -> str:
    if not code:
        return code
    from gradatim.scoring.corpus.languages import standard_code

    try:
        return standard_code(code)
    except ValueError as error:
        raise InputError(f"--language: {error}.") from None

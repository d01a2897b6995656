"""Evaluates a comparison's arms, from the test sets' tables and the runs' translations alone."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from statistics import fmean

from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES
from gradatim.scoring.storage.tables import read_table
from gradatim.train.evaluation.comparison import Evaluation, EvaluationSet, Output
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.experiment import Comparison
from gradatim.workflow.jobs.looks import ask_for_seeds
from gradatim.workflow.report import comparison_page, corpus_data
from gradatim.workflow.report.built_pages import name_of
from gradatim.workflow.report.line_files import fitted, read_lines, read_scores
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.runs import best_dev_bleu, check_comparable, read_arms
from gradatim.workflow.report.verdicts import Question, verdict_of


def write_report(compared: Comparison, command: str, page: Path, numbers: Path) -> None:
    """Writes the page of two arms that shows nothing of their training."""
    records = [{"folder": folder} for folder in compared.all_folders()]
    if compared.has_records:
        runs = [run for some in read_arms(compared.folders, compared.beam).values() for run in some]
        check_comparable(runs)
        records = [run.record for run in runs]
    about = about_arms(compared, records)
    variant = f" · variant {compared.variant}" if compared.variant else ""
    variant += f" · trained by {compared.trainer}" if compared.trainer else ""
    title = f"{compared.corpus}: {compared.scorer}_{compared.pacing} against {compared.against}"
    languages = about["corpus"]["languages"]
    about |= {"title": title + variant, "languages": languages, "files": compared.folders}
    found, question = evaluations(compared, languages[1]), question_of(compared, command, records)
    main, controls = found[compared.tests[0]], list(compared.folders)[2:]
    about["controls"] = {arm: verdict_of(main, question, arm) for arm in controls}
    report = comparison_page.write_report(found, question, about, page, numbers, name_of(page))
    apply_sequential_rule(compared, report)


def about_arms(compared: Comparison, records: Sequence[Json]) -> Json:
    best = {each["folder"]: best_dev_bleu(each) for each in records if each.get("curve")}
    return {
        "corpus": corpus_data.about_corpus(compared.corpus, compared.credits),
        **{key: getattr(compared, key) for key in ("scorer", "pacing", "against", "variant")},
        "trainer": compared.trainer,
        "runs": records,
        "dev_bleu": {
            arm: fmean(best[folder] for folder in folders)
            for arm, folders in compared.folders.items()
            if best.keys() >= set(folders)
        },
    }


def question_of(compared: Comparison, command: str, records: Sequence[Json]) -> Question:
    """`records` are those of all the runs that more seeds would repeat."""
    baseline, candidate, *_ = compared.folders
    costs = ("train_seconds", "dev_seconds", "decode_seconds")
    seconds = sum(record.get(cost, 0) for record in records for cost in costs)
    return Question(
        baseline,
        candidate,
        compared.seeds,
        compared.first_look,
        compared.worthwhile_gain,
        seconds_a_seed=seconds / len(compared.seeds) or None,
        command=command,
        max_seeds=compared.max_seeds,
    )


def evaluations(compared: Comparison, language: str) -> dict[str, Evaluation]:
    return {test: _evaluation(compared, test, language) for test in compared.tests}


def _evaluation(compared: Comparison, test: str, language: str) -> Evaluation:
    whole = read_table(Path(paths.TEST_SET.format(corpus=compared.corpus, test=test)))
    is_unseen = (~whole["in_train"]).to_list()

    def output(folder: str) -> Output:
        path = compared.translations(folder, test)
        lines = fitted(path, read_lines(path, language), len(whole))
        scores = {
            name: read_scores(compared.own_scores(folder, test, name), len(whole))
            for name in compared.metrics
        }
        return Output(
            list(compress(lines, is_unseen)),
            {name: list(compress(each, is_unseen)) for name, each in scores.items()},
        )

    columns = whole.filter(is_unseen).to_dict(as_series=False)
    return Evaluation(
        EvaluationSet(
            references=columns["target"],
            other_references=columns[OTHER_REFERENCES],
            sources=columns["source"],
            documents=columns["document"],
            language=language,
            tokeniser=compared.tokeniser,
            left_out=is_unseen.count(False),
        ),
        {arm: list(map(output, folders)) for arm, folders in compared.folders.items()},
        lower_is_better=compared.lower_is_better,
    )


def apply_sequential_rule(compared: Comparison, report: Json) -> None:
    if seeds := report["verdict"]["next_look"]:
        ask_for_seeds(compared.next_look, seeds)

# From finished runs and scores to pages and their JSON.

from gradatim.workflow.jobs.indexed_reports import grid_reports
from gradatim.workflow.jobs.reports import (
    BaselineReportJob,
    ComparisonReportJob,
    CorpusReportJob,
    ExperimentReportJob,
    IndexReportJob,
    PaperItemJob,
)

CORPUS_DATA = [paths.TRAIN, paths.DEV, paths.TEST, paths.REJECTED, paths.SUMMARY]
EXPERIMENT_DATA = [*CORPUS_DATA, paths.SCORES, paths.SHARDS]


@checked
def experiment_runs(wildcards):
    experiment = plan.reports.experiment(**wildcards)
    return [*plan.reports.inputs(experiment), *experiment.trials.values()]


@checked
def compared_runs(wildcards):
    return plan.reports.inputs(plan.reports.comparison(**wildcards))


@checked
def baseline_runs(wildcards):
    return plan.runs.run_files(wildcards.corpus, plan.runs.baselines(**wildcards))


def corpus_page_inputs(wildcards):
    """A user's own reports/NAME.html has the same form as a corpus's page."""
    if not CorpusReportJob.applies(plan, wildcards):
        return [LEFT_TO_ANOTHER]
    tables = expand(
        [paths.TRAIN, paths.REJECTED, paths.SUMMARY, paths.NEAR_DUPLICATES], **wildcards
    )
    return [*tables, *plan.scorers.table_columns(wildcards.corpus).values()]


def paper_numbers(wildcards):
    is_ours = PaperItemJob.applies(plan, wildcards)
    return paths.PAPER_NUMBERS.format(**wildcards) if is_ours else LEFT_TO_ANOTHER


rule experiment_report:
    input:
        runs=experiment_runs,
        data=EXPERIMENT_DATA,
        changes=changes(ExperimentReportJob, paths.EXPERIMENT_PAGE),
    output:
        page=paths.EXPERIMENT_PAGE,
        numbers=paths.EXPERIMENT_NUMBERS,
    log:
        paths.log("report-{scorer}_{pacing}"),
    threads: machine.threads("report")
    resources:
        **machine.resources("report"),
    params:
        job=job(ExperimentReportJob),
    shell:
        RUN_JOB


use rule experiment_report as variant_report with:
    input:
        runs=experiment_runs,
        data=EXPERIMENT_DATA,
        changes=changes(ExperimentReportJob, paths.of_variant(paths.EXPERIMENT_PAGE)),
    output:
        page=paths.of_variant(paths.EXPERIMENT_PAGE),
        numbers=paths.of_variant(paths.EXPERIMENT_NUMBERS),
    log:
        paths.log("report-{variant}_{scorer}_{pacing}"),


rule comparison_report:
    input:
        runs=compared_runs,
        data=CORPUS_DATA,
        changes=changes(ComparisonReportJob, paths.COMPARISON_PAGE),
    output:
        page=paths.COMPARISON_PAGE,
        numbers=paths.COMPARISON_NUMBERS,
    log:
        paths.log("report-{scorer}_{pacing}_vs_{against}"),
    wildcard_constraints:
        against=f"{NAME}_{NAME}",
    resources:
        **machine.resources("report"),
    params:
        job=job(ComparisonReportJob),
    shell:
        RUN_JOB


use rule comparison_report as variant_comparison_report with:
    input:
        runs=compared_runs,
        data=CORPUS_DATA,
        changes=changes(ComparisonReportJob, paths.of_variant(paths.COMPARISON_PAGE)),
    output:
        page=paths.of_variant(paths.COMPARISON_PAGE),
        numbers=paths.of_variant(paths.COMPARISON_NUMBERS),
    log:
        paths.log("report-{variant}_{scorer}_{pacing}_vs_{against}"),


rule baseline_report:
    input:
        runs=baseline_runs,
        summary=paths.SUMMARY,
        changes=changes(BaselineReportJob, paths.BASELINE_NUMBERS),
    output:
        numbers=paths.BASELINE_NUMBERS,
    log:
        paths.log("report-baseline"),
    resources:
        **machine.resources("small"),
    params:
        job=job(BaselineReportJob),
    shell:
        RUN_JOB


use rule baseline_report as variant_baseline_report with:
    input:
        runs=baseline_runs,
        summary=paths.SUMMARY,
        changes=changes(BaselineReportJob, paths.of_variant(paths.BASELINE_NUMBERS)),
    output:
        numbers=paths.of_variant(paths.BASELINE_NUMBERS),
    log:
        paths.log("report-{variant}_baseline"),


rule corpus_report:
    input:
        data=corpus_page_inputs,
        changes=changes(CorpusReportJob, paths.CORPUS_PAGE),
    output:
        page=paths.CORPUS_PAGE,
        numbers=paths.CORPUS_NUMBERS,
    log:
        paths.log("report"),
    wildcard_constraints:
        corpus=rf"(?!index\.){NAME}",
    threads: machine.threads("report")
    resources:
        **machine.resources("report"),
    params:
        job=job(CorpusReportJob),
    shell:
        RUN_JOB


rule index_report:
    input:
        reports=lambda w: grid_reports(plan.settings),
        changes=changes(IndexReportJob, paths.INDEX_PAGE),
    output:
        page=paths.INDEX_PAGE,
        numbers=paths.INDEX_NUMBERS,
    log:
        paths.INDEX_LOG,
    resources:
        **machine.resources("small"),
    params:
        job=job(IndexReportJob),
    shell:
        RUN_JOB


rule paper_item:
    input:
        numbers=paper_numbers,
        changes=changes(PaperItemJob, paths.PAPER_ITEM),
    output:
        file=paths.PAPER_ITEM,
    log:
        paths.PAPER_LOG,
    wildcard_constraints:
        report="[A-Za-z0-9_/-]+",
        item="[A-Za-z0-9_-]+",
        ending="tex|csv|svg|pdf",
    resources:
        **machine.resources("small"),
    params:
        job=job(PaperItemJob),
    shell:
        RUN_JOB

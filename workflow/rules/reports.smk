# From finished runs and scores to pages and their JSON.


@checked
def experiment(wildcards):
    return runs.experiment(**wildcards)


def files_of(folders, corpus):
    tests = [f"test-beam{runs.beam(corpus)}.{ending}" for ending in ("txt", "json", "parquet")]
    return [
        f"{folder}/{name}" for folder in folders for name in ("run.json", "served.parquet", *tests)
    ]


def run_files(wildcards):
    planned = experiment(wildcards)
    budgets = planned["folders"], *planned["shorter"].values()
    folders = (folder for arms in budgets for some in arms.values() for folder in some)
    return files_of(folders, wildcards.corpus)


rule experiment_report:
    input:
        run_files,
        multiext("data/{corpus}/", "train.parquet", "dev.parquet", "test.parquet", "summary.json"),
        "data/{corpus}/scores/{scorer}.parquet",
        "data/{corpus}/shards/{scorer}",
    output:
        page="reports/{corpus}_{scorer}_{pacing}.html",
        numbers="reports/{corpus}_{scorer}_{pacing}.json",
    log:
        "data/{corpus}/logs/report-{scorer}_{pacing}.log",
    threads: threads_for("report")
    resources:
        **resources("report"),
    params:
        experiment=lambda w: json.dumps(experiment(w)),
    shell:
        call(
            "gradatim.workflow.report.experiment_page:write_report",
            experiment="params.experiment",
            page="output.page",
            numbers="output.numbers",
        )


use rule experiment_report as variant_report with:
    output:
        page="reports/{variant}/{corpus}_{scorer}_{pacing}.html",
        numbers="reports/{variant}/{corpus}_{scorer}_{pacing}.json",
    log:
        "data/{corpus}/logs/report-{variant}_{scorer}_{pacing}.log",


rule baseline_report:
    input:
        checked(lambda w: files_of(runs.baselines(**w), w.corpus)),
        "data/{corpus}/summary.json",
    output:
        "reports/{corpus}_baseline.json",
    log:
        "data/{corpus}/logs/report-baseline.log",
    resources:
        **resources("small"),
    params:
        credits=lambda w: json.dumps(plan.credits(w.corpus)),
        folders=lambda w: json.dumps(runs.baselines(**w)),
        beam=lambda w: runs.beam(w.corpus),
    shell:
        call(
            "gradatim.workflow.report.baseline:write_report",
            corpus="wildcards.corpus",
            credits="params.credits",
            folders="params.folders",
            beam="params.beam",
            numbers="output",
        )


use rule baseline_report as variant_baseline_report with:
    output:
        "reports/{variant}/{corpus}_baseline.json",
    log:
        "data/{corpus}/logs/report-{variant}_baseline.log",


rule corpus_report:
    input:
        lambda w: plan.page_inputs(w.corpus),
    output:
        page="reports/{corpus}.html",
        numbers="reports/{corpus}.json",
    log:
        "data/{corpus}/logs/report.log",
    wildcard_constraints:
        corpus=rf"(?!index\.){NAME}",
    threads: threads_for("report")
    resources:
        **resources("report"),
    params:
        scorers=json.dumps(settings.table),
        credits=lambda w: json.dumps(plan.credits(w.corpus)),
    shell:
        call(
            "gradatim.workflow.report.corpus_page:write_report",
            corpus="wildcards.corpus",
            scorers="params.scorers",
            credits="params.credits",
            page="output.page",
            numbers="output.numbers",
        )


def indexed_reports(_wildcards):
    return runs.grid_reports() or built_reports()


rule index_report:
    input:
        lambda w: runs.grid_reports(),
    output:
        page="reports/index.html",
        numbers="reports/index.json",
    log:
        "data/index.log",
    resources:
        **resources("small"),
    params:
        reports=lambda w: json.dumps(indexed_reports(w)),
        # Without a grid, reports are shown as they stand: as inputs, they might retrain.
        fingerprints=lambda w: (
            [] if runs.grid_reports() else plan.files.fingerprints(built_reports())
        ),
    shell:
        call(
            "gradatim.workflow.report.index_page:write_report",
            reports="params.reports",
            page="output.page",
            numbers="output.numbers",
        )

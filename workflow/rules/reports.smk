# From finished runs to a page and its JSON.


def run_folders(wildcards):
    return plan.run_folders(wildcards.corpus, wildcards.scorer, wildcards.pacing)


def run_files(wildcards):
    test = f"test-beam{settings.decode.beam}"
    return [
        f"{folder}/{name}"
        for folders in run_folders(wildcards).values()
        for folder in folders
        for name in ("run.json", "served.parquet", f"{test}.txt", f"{test}.json")
    ]


rule experiment_report:
    input:
        checked(run_files),
        multiext("data/{corpus}/", "train.parquet", "test.parquet", "summary.json"),
        "data/{corpus}/scores/{scorer}.parquet",
    output:
        page="reports/{corpus}_{scorer}_{pacing}.html",
        numbers="reports/{corpus}_{scorer}_{pacing}.json",
    log:
        "data/{corpus}/logs/report-{scorer}_{pacing}.log",
    params:
        experiment=lambda w: json.dumps(
            {
                **w,
                "beam": settings.decode.beam,
                "subwords_wanted": settings.subwords.size,
                "folders": run_folders(w),
                "credits": json.loads(plan.credits(w.corpus)),
            }
        ),
    shell:
        call(
            "workflow.report.page:write_report",
            experiment="params.experiment",
            page="output.page",
            numbers="output.numbers",
        )

# From scores to files for other trainers.

SORTED_TSV = "data/{corpus}/sorted/{scorer}.tsv"
PACING_PARAMS = {
    "pacing": checked(lambda w: runs.export_pacing(w.pacing)),
    "initial": json.dumps(settings.curriculum.initial),
    "ramp": json.dumps(settings.export.ramp),
    "seed": json.dumps(settings.export.seed),
}
PACING_ARGUMENTS = {name: f"params.{name}" for name in PACING_PARAMS}


@checked
def sorted_for_pacing(wildcards):
    runs.export_pacing(wildcards.pacing)
    return SORTED_TSV.format(**wildcards)


rule aligned_scores:
    input:
        multiext(
            "data/{corpus}/", "train.parquet", "dev.parquet", "test.parquet", "rejected.parquet"
        ),
        "data/{corpus}/summary.json",
        scores="data/{corpus}/scores/{scorer}.parquet",
    output:
        directory("data/{corpus}/aligned/{scorer}"),
    log:
        "data/{corpus}/logs/aligned-{scorer}.log",
    threads: threads_for("sort")
    resources:
        **resources("sort"),
    shell:
        call(
            "gradatim.scoring.exports.aligned:write_aligned_scores",
            corpus="data/{wildcards.corpus}",
            scores="input.scores",
            folder="output",
        )


rule sorted_text:
    input:
        raw=checked(lambda w: plan.raw_scores(w.corpus, w.scorer)),
        train="data/{corpus}/train.parquet",
    output:
        source="data/{corpus}/sorted/{scorer}.source.txt",
        target="data/{corpus}/sorted/{scorer}.target.txt",
    log:
        "data/{corpus}/logs/sorted-{scorer}.log",
    threads: threads_for("sort")
    resources:
        **resources("sort"),
    shell:
        call(
            "gradatim.scoring.exports.sorted_text:write_sorted_text",
            train="input.train",
            raw="input.raw",
            source="output.source",
            target="output.target",
        )


rule sorted_tsv:
    input:
        raw=checked(lambda w: plan.raw_scores(w.corpus, w.scorer)),
        train="data/{corpus}/train.parquet",
    output:
        SORTED_TSV,
    log:
        "data/{corpus}/logs/sorted-tsv-{scorer}.log",
    threads: threads_for("sort")
    resources:
        **resources("sort"),
    shell:
        call(
            "gradatim.scoring.exports.sorted_text:write_sorted_tsv",
            train="input.train",
            raw="input.raw",
            output="output",
        )


rule paced_tsv:
    input:
        sorted_for_pacing,
    output:
        "data/{corpus}/paced/{scorer}_{pacing}.tsv",
    log:
        "data/{corpus}/logs/paced-{scorer}_{pacing}.log",
    resources:
        **resources("lines"),
    params:
        **PACING_PARAMS,
        epochs=json.dumps(settings.export.epochs),
    shell:
        call(
            "gradatim.scoring.exports.paced:write_paced",
            text="input",
            output="output",
            epochs="params.epochs",
            **PACING_ARGUMENTS,
        )


rule opustrainer:
    input:
        sorted_for_pacing,
    output:
        directory("data/{corpus}/opustrainer/{scorer}_{pacing}"),
    log:
        "data/{corpus}/logs/opustrainer-{scorer}_{pacing}.log",
    resources:
        **resources("lines"),
    params:
        **PACING_PARAMS,
        bins=json.dumps(settings.export.bins),
    shell:
        call(
            "gradatim.scoring.exports.opustrainer:write_opustrainer",
            text="input",
            folder="output",
            bins="params.bins",
            **PACING_ARGUMENTS,
        )

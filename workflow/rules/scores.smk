# From training pairs to scores, ranks and sorted shards.

from scoring.scorers.settings import KINDS


def scorer_module(kind):
    """`pilot` trains models, and `scoring` may not import `train`."""
    return "train.pilot" if kind == "pilot" else f"scoring.scorers.{kind.replace('-', '_')}"


# One named rule for each kind: score_length, score_rarity and so on.
for kind in KINDS:
    rule_name = f"score_{kind.replace('-', '_')}"
    if any(each.name == rule_name for each in user_rules):
        rule_name += "_built_in"

    rule:
        name:
            rule_name
        input:
            checked(lambda w, kind=kind: plan.scorer_inputs(w.corpus, w.scorer, kind)),
        output:
            "data/{corpus}/raw_scores/{scorer}.parquet",
        log:
            "data/{corpus}/logs/score-{scorer}.log",
        benchmark:
            "data/{corpus}/logs/score-{scorer}.tsv"
        threads: CPUS
        resources:
            gpu=lambda w: plan.scorer_gpus(w.scorer),
        params:
            settings=lambda w: plan.scorer(w.scorer),
            fingerprints=lambda w: plan.files.fingerprints(plan.scorer_files(w.scorer)),
            # `shell` is evaluated after the loop has ended, so it cannot use `kind` itself.
            module=scorer_module(kind),
            code=code_digest(scorer_module(kind)),
        shell:
            call(
                "{params.module}:score",
                table="input[0]",
                output="output",
                settings="params.settings",
            )


rule rank:
    input:
        raw=checked(lambda w: plan.raw_scores(w.corpus, w.scorer)),
        train="data/{corpus}/train.parquet",
    output:
        "data/{corpus}/scores/{scorer}.parquet",
    log:
        "data/{corpus}/logs/rank-{scorer}.log",
    threads: CPUS
    shell:
        call("scoring.ranking:rank_scores", train="input.train", raw="input.raw", output="output")


def table_scores(wildcards):
    return {name: f"data/{wildcards.corpus}/scores/{name}.parquet" for name in settings.table}


rule difficulty_table:
    input:
        scores=lambda w: list(table_scores(w).values()),
        train="data/{corpus}/train.parquet",
    output:
        "data/{corpus}/difficulty.parquet",
    log:
        "data/{corpus}/logs/difficulty.log",
    threads: CPUS
    params:
        scores=lambda w: json.dumps(table_scores(w)),
    shell:
        call(
            "scoring.ranking:difficulty_table",
            train="input.train",
            scores="params.scores",
            output="output",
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
    threads: CPUS
    shell:
        call(
            "scoring.exports:write_sorted_text",
            train="input.train",
            raw="input.raw",
            source="output.source",
            target="output.target",
        )


rule shards:
    input:
        scores="data/{corpus}/scores/{scorer}.parquet",
        pieces="data/{corpus}/pieces.parquet",
        subwords=subword_models,
        summary="data/{corpus}/summary.json",
        dev="data/{corpus}/dev.parquet",
        test="data/{corpus}/test.parquet",
    output:
        directory("data/{corpus}/shards/{scorer}"),
    log:
        "data/{corpus}/logs/shards-{scorer}.log",
    threads: CPUS
    params:
        subwords=lambda w: json.dumps(subword_models(w)),
    shell:
        call(
            "scoring.shards:write_shards",
            scores="input.scores",
            pieces="input.pieces",
            subwords="params.subwords",
            summary="input.summary",
            dev="input.dev",
            test="input.test",
            folder="output",
        )

# From training pairs to scores, ranks and sorted shards.

from gradatim.scoring.scorers.settings import KINDS, TorchScorer

FITTED = "data/{corpus}/raw_scores/{scorer}.shards/fitted"
SCORE_SHARD = "data/{corpus}/raw_scores/{scorer}.shards/{number}-of-{shards}.parquet"
# Above training's, so that a scorer that cannot work says so before any run starts.
SCORING_PRIORITY = 3
SCORES_ARGUMENTS = {
    "table": "input[0]",
    "output": "data/{wildcards.corpus}/raw_scores/{wildcards.scorer}.parquet",
    "settings": "params.settings",
}
SCORES_PARAMS = {
    "settings": lambda w: plan.scorer(w.scorer),
    "fingerprints": lambda w: plan.files.fingerprints(plan.scorer_files(w.scorer)),
    "code": lambda w: plan.scorer_code(w.scorer),
}


def scoring_needs(wildcards):
    return NEEDS.get(plan.scorer_kind(wildcards.scorer), NEEDS["blocks"])


def last_job_needs(wildcards):
    return NEEDS["sort"] if plan.score_shards(wildcards.scorer) else scoring_needs(wildcards)


def scoring_cpus(wildcards):
    is_neural = isinstance(plan.scorers.get(wildcards.scorer), TorchScorer)
    return CPUS if is_neural else cpus_for_corpus(wildcards)


def score_shards(wildcards):
    count = plan.score_shards(wildcards.scorer)
    return expand(SCORE_SHARD, number=range(1, count + 1), shards=count, **wildcards)


@checked
def shard_inputs(wildcards):
    plan.raw_scores(wildcards.corpus, wildcards.scorer)
    return plan.scorer_inputs(
        wildcards.corpus, wildcards.scorer, plan.scorer_kind(wildcards.scorer)
    )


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
            fitted=lambda w: FITTED.format(**w) if plan.score_shards(w.scorer) else [],
            shards=score_shards,
        output:
            "data/{corpus}/raw_scores/{scorer}.parquet",
        log:
            "data/{corpus}/logs/score-{scorer}.log",
        benchmark:
            "data/{corpus}/logs/score-{scorer}.tsv"
        priority: SCORING_PRIORITY
        threads: threads_for(last_job_needs, scoring_cpus)
        resources:
            **resources(last_job_needs),
            gpu=lambda w: 0 if plan.score_shards(w.scorer) else plan.scorer_gpus(w.scorer),
        params:
            **SCORES_PARAMS,
            shards=lambda w: json.dumps(score_shards(w)),
        shell:
            call(
                "gradatim.scoring.scorers.running:score",
                fitted="input.fitted",
                shards="params.shards",
                **SCORES_ARGUMENTS,
            )


rule fit_scorer:
    input:
        shard_inputs,
    output:
        temp(directory(FITTED)),
    log:
        "data/{corpus}/logs/score-{scorer}.fit.log",
    benchmark:
        "data/{corpus}/logs/score-{scorer}.fit.tsv"
    priority: SCORING_PRIORITY
    threads: threads_for(scoring_needs, scoring_cpus)
    resources:
        **resources(lambda w: scoring_needs(w).to_fit()),
        gpu=lambda w: plan.scorer_gpus(w.scorer),
    params:
        **SCORES_PARAMS,
    shell:
        call("gradatim.scoring.scorers.running:fit", fitted="output", **SCORES_ARGUMENTS)


rule score_shard:
    input:
        shard_inputs,
        fitted=FITTED,
    output:
        temp(SCORE_SHARD),
    log:
        "data/{corpus}/logs/score-{scorer}.{number}-of-{shards}.log",
    benchmark:
        "data/{corpus}/logs/score-{scorer}.{number}-of-{shards}.tsv"
    wildcard_constraints:
        number=r"\d+",
        shards=r"\d+",
    threads: threads_for(scoring_needs, lambda w: max(1, CPUS // int(w.shards)))
    resources:
        **resources(lambda w: scoring_needs(w).shared_by(int(w.shards))),
        gpu=lambda w: plan.scorer_gpus(w.scorer),
    params:
        **SCORES_PARAMS,
    shell:
        call(
            "gradatim.scoring.scorers.running:score_shard",
            fitted="input.fitted",
            number="wildcards.number",
            count="wildcards.shards",
            shard="output",
            **SCORES_ARGUMENTS,
        )


rule rank:
    input:
        raw=checked(lambda w: plan.raw_scores(w.corpus, w.scorer)),
        train="data/{corpus}/train.parquet",
    output:
        "data/{corpus}/scores/{scorer}.parquet",
    log:
        "data/{corpus}/logs/rank-{scorer}.log",
    threads: threads_for("sort")
    resources:
        **resources("sort"),
    shell:
        call(
            "gradatim.scoring.curriculum.ranking:rank_scores",
            train="input.train",
            raw="input.raw",
            output="output",
        )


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
    threads: threads_for("blocks")
    resources:
        **resources("blocks"),
    params:
        scores=lambda w: json.dumps(table_scores(w)),
    shell:
        call(
            "gradatim.scoring.curriculum.ranking:difficulty_table",
            train="input.train",
            scores="params.scores",
            output="output",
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
    threads: threads_for("sort")
    resources:
        **resources("sort"),
    params:
        subwords=lambda w: json.dumps(subword_models(w)),
    shell:
        call(
            "gradatim.scoring.curriculum.shard_writer:write_shards",
            scores="input.scores",
            pieces="input.pieces",
            subwords="params.subwords",
            summary="input.summary",
            dev="input.dev",
            test="input.test",
            folder="output",
        )

# From training pairs to scores, ranks and sorted shards.

from gradatim.scoring.scorers.base import NeuralScorer
from gradatim.scoring.scorers.registry import scorer_kinds
from gradatim.workflow.jobs.resources import NEEDS
from gradatim.workflow.jobs.scores import (
    DifficultyTableJob,
    FitScorerJob,
    RankJob,
    ScoreJob,
    ScoreShardJob,
    ShardsJob,
)

# Above training's, so that a scorer that cannot work says so before any run starts. These jobs also take
# every CPU, so once a baseline had started they would wait for the last one, and the curricula with them.
SCORING_PRIORITY = 3


@checked
def raw_scores(wildcards):
    return plan.scorers.raw_scores(wildcards.corpus, wildcards.scorer)


@checked
def scored_table(wildcards):
    return plan.scorers.table(wildcards.corpus, wildcards.scorer)


def table_if_of(kind):
    """Each kind's rule can make any scorer's scores. Only the right one gets an input that exists."""
    return checked(lambda w: scored_table(w) if plan.scorers.kind(**w) == kind else LEFT_TO_ANOTHER)


@checked
def scorer_inputs(wildcards):
    corpus, scorer = wildcards.corpus, wildcards.scorer
    if plan.scorers.kind(corpus, scorer) is None:
        return []
    used = plan.scorers.used_scores(corpus, scorer).values()
    return [*used, *plan.files.built(plan.scorers.files(scorer))]


def fitted_scorer(wildcards):
    fans_out = plan.scorers.shard_count(wildcards.scorer)
    return paths.FITTED_SCORER.format(**wildcards) if fans_out else []


def score_shards(wildcards):
    count = plan.scorers.shard_count(wildcards.scorer)
    return expand(paths.SCORE_SHARD, number=range(1, count + 1), shards=count, **wildcards)


def scoring_needs(wildcards):
    scorer = plan.scorers.get(wildcards.scorer)
    return NEEDS.get(scorer and scorer.kind, NEEDS["blocks"])


def last_job_needs(wildcards):
    return NEEDS["sort"] if plan.scorers.shard_count(wildcards.scorer) else scoring_needs(wildcards)


def scoring_cpus(wildcards):
    is_neural = isinstance(plan.scorers.get(wildcards.scorer), NeuralScorer)
    return machine.cpus if is_neural else machine.cpus_for_corpus(wildcards)


# One named rule for each kind: score_length, score_rarity and so on.
for kind in scorer_kinds():
    rule_name = f"score_{kind.replace('-', '_')}"
    if plan.user_rules.has_rule(rule_name):
        rule_name += "_built_in"

    rule:
        name:
            rule_name
        input:
            table=table_if_of(kind),
            others=scorer_inputs,
            fitted=fitted_scorer,
            shards=score_shards,
            changes=changes(ScoreJob, paths.RAW_SCORES),
        output:
            raw=paths.RAW_SCORES,
        log:
            paths.log("score-{scorer}"),
        priority: SCORING_PRIORITY
        threads: machine.threads(last_job_needs, scoring_cpus)
        resources:
            **machine.resources(last_job_needs),
            gpu=lambda w: 0 if plan.scorers.shard_count(w.scorer) else plan.scorers.gpus(w.scorer),
        params:
            job=job(ScoreJob),
        shell:
            RUN_JOB


rule fit_scorer:
    input:
        table=scored_table,
        others=scorer_inputs,
        changes=changes(FitScorerJob, paths.FITTED_SCORER),
    output:
        fitted=temp(directory(paths.FITTED_SCORER)),
    log:
        paths.log("score-{scorer}.fit"),
    priority: SCORING_PRIORITY
    threads: machine.threads(lambda w: scoring_needs(w).to_fit(), scoring_cpus)
    resources:
        **machine.resources(lambda w: scoring_needs(w).to_fit()),
        gpu=lambda w: plan.scorers.gpus(w.scorer),
    params:
        job=job(FitScorerJob),
    shell:
        RUN_JOB


rule score_shard:
    input:
        table=scored_table,
        others=scorer_inputs,
        fitted=paths.FITTED_SCORER,
        changes=changes(ScoreShardJob, paths.SCORE_SHARD),
    output:
        part=temp(paths.SCORE_SHARD),
    log:
        paths.log("score-{scorer}.{number}-of-{shards}"),
    wildcard_constraints:
        number=r"\d+",
        shards=r"\d+",
    threads:
        machine.threads(
            lambda w: scoring_needs(w).shared_by(int(w.shards)),
            lambda w: max(1, machine.cpus // int(w.shards)),
        )
    resources:
        **machine.resources(lambda w: scoring_needs(w).shared_by(int(w.shards))),
        gpu=lambda w: plan.scorers.gpus(w.scorer),
    params:
        job=job(ScoreShardJob),
    shell:
        RUN_JOB


rule rank:
    input:
        raw=raw_scores,
        train=paths.TRAIN,
        changes=changes(RankJob, paths.SCORES),
    output:
        scores=paths.SCORES,
    log:
        paths.log("rank-{scorer}"),
    priority: SCORING_PRIORITY
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(RankJob),
    shell:
        RUN_JOB


rule difficulty_table:
    input:
        scores=lambda w: list(plan.scorers.table_columns(w.corpus).values()),
        train=paths.TRAIN,
        built=corpus_files,
        changes=changes(DifficultyTableJob, paths.DIFFICULTY),
    output:
        table=paths.DIFFICULTY,
    log:
        paths.log("difficulty"),
    threads: machine.threads("blocks")
    resources:
        **machine.resources("blocks"),
    params:
        job=job(DifficultyTableJob),
    shell:
        RUN_JOB


rule shards:
    input:
        scores=paths.SCORES,
        pieces=paths.PIECES,
        subwords=subword_models,
        summary=paths.SUMMARY,
        dev=paths.DEV,
        test=paths.TEST,
        changes=changes(ShardsJob, paths.SHARDS),
    output:
        folder=directory(paths.SHARDS),
    log:
        paths.log("shards-{scorer}"),
    priority: SCORING_PRIORITY
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(ShardsJob),
    shell:
        RUN_JOB

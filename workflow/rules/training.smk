# From shards to trained models and their test translations.

RUNS = "data/{corpus}/runs/{recipe}"
RUN = RUNS + "/{arm}/seed-{seed}"
# Runs side by side use cores better than threads within a run do.
RUN_THREADS = min(8, max(1, CPUS // len(settings.seeds)))


wildcard_constraints:
    seed=r"\d+",
    beam=r"\d+",
    arm=f"baseline|{NAME}_{NAME}",


def arm_shards(wildcards):
    """A baseline admits every pair, so any order serves. `random` ties it to no real scorer."""
    scorer = "random" if wildcards.arm == "baseline" else wildcards.arm.partition("_")[0]
    return f"data/{wildcards.corpus}/shards/{scorer}"


def paced_by(wildcards):
    """The baseline whose dev curve gives T, unless the settings give it."""
    if wildcards.arm == "baseline" or settings.curriculum.steps:
        return []
    return RUN.format(**{**wildcards, "arm": "baseline"}) + "/run.json"


def arm_pacing(wildcards):
    return "{}" if wildcards.arm == "baseline" else plan.pacing(wildcards.arm.partition("_")[2])


rule train_curriculum:
    input:
        shards=arm_shards,
        baseline=paced_by,
    output:
        multiext(RUN + "/", "model.pt", "run.json", "served.parquet"),
    log:
        RUN + "/train.log",
    wildcard_constraints:
        arm=f"{NAME}_{NAME}",
    priority: 1
    threads: RUN_THREADS
    params:
        settings=checked(lambda w: plan.training(w.corpus, w.recipe)),
        pacing=checked(arm_pacing),
    shell:
        call(
            "train.run:train_run",
            shards="input.shards",
            baseline="input.baseline",
            folder=RUN.replace("{", "{wildcards."),
            settings="params.settings",
            pacing="params.pacing",
            seed="wildcards.seed",
            label="'{wildcards.corpus} {wildcards.arm} seed {wildcards.seed}'",
        )


# Baselines go first, since each has a curriculum run waiting for it.
use rule train_curriculum as train_baseline with:
    wildcard_constraints:
        arm="baseline",
    priority: 2


rule decode_test:
    input:
        model=RUN + "/model.pt",
        shards=arm_shards,
    output:
        hypotheses=RUN + "/test-beam{beam}.txt",
        scores=RUN + "/test-beam{beam}.json",
    log:
        RUN + "/test-beam{beam}.log",
    threads: RUN_THREADS
    shell:
        call(
            "train.evaluate:decode_test",
            model="input.model",
            shards="input.shards",
            beam="wildcards.beam",
            hypotheses="output.hypotheses",
            scores="output.scores",
        )

# From shards to trained models and their translations.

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


@checked
def arm_baseline(wildcards):
    if not runs.needs_baseline(wildcards.corpus, wildcards.recipe, wildcards.arm):
        return []
    return RUN.format(**{**wildcards, "arm": "baseline"}) + "/run.json"


@checked
def training(wildcards):
    return runs.named(wildcards.corpus, wildcards.recipe).settings


def run_gpus(wildcards):
    return gpus_for(training(wildcards).device, training(wildcards).processes)


def run_needs(wildcards):
    vocabulary, millions = runs.preset(wildcards.corpus).subwords, millions_of_pairs(
        wildcards.corpus
    )
    return training_needs(training(wildcards), vocabulary, millions, run_gpus(wildcards))


rule train_curriculum:
    input:
        shards=arm_shards,
        baseline=arm_baseline,
    output:
        multiext(RUN + "/", "model.pt", "run.json", "served.parquet"),
    log:
        RUN + "/train.log",
    wildcard_constraints:
        arm=f"{NAME}_{NAME}",
    priority: 1
    threads: threads_for(run_needs, lambda w: max(RUN_THREADS, training(w).processes))
    resources:
        **resources(run_needs),
        gpu=run_gpus,
        nodes=1,  # or Slurm may give a run GPUs on several machines
    params:
        settings=lambda w: json.dumps(vars(training(w))),
        pacing=checked(lambda w: json.dumps(vars(runs.arm_pacing(w.corpus, w.recipe, w.arm)))),
        # Taking `output` keeps a param from being a rerun trigger: logging changes no result.
        tensorboard=lambda w, output: json.dumps(settings.tensorboard),
    shell:
        call(
            "gradatim.train.engine.run:train_run",
            shards="input.shards",
            baseline="input.baseline",
            folder=RUN.replace("{", "{wildcards."),
            settings="params.settings",
            pacing="params.pacing",
            seed="wildcards.seed",
            label="'{wildcards.corpus} {wildcards.arm} seed {wildcards.seed}'",
            tensorboard="params.tensorboard",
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
        sentences=RUN + "/test-beam{beam}.parquet",
    log:
        RUN + "/test-beam{beam}.log",
    threads: threads_for("decode", RUN_THREADS)
    resources:
        **resources("decode"),
        gpu=lambda w: gpus_for(training(w).device),
    params:
        tokeniser=json.dumps(settings.decode.tokeniser),
    shell:
        call(
            "gradatim.train.decoding.test_set:decode_test",
            model="input.model",
            shards="input.shards",
            beam="wildcards.beam",
            hypotheses="output.hypotheses",
            scores="output.scores",
            tokeniser="params.tokeniser",
        )


rule back_translate:
    input:
        model=checked(lambda w: runs.reverse_model(w.corpus)),
        texts=checked(lambda w: as_inputs(plan.monolingual(w.corpus).values())),
    output:
        "data/{corpus}/back-translated.parquet",
    log:
        "data/{corpus}/logs/back-translate.log",
    threads: threads_for("back-translate", CPUS)
    resources:
        **resources("back-translate"),
        gpu=lambda w: gpus_for(runs.recipe(w.corpus).settings.device),
    params:
        texts=lambda w: json.dumps(plan.monolingual(w.corpus)),
        fingerprints=lambda w: plan.files.fingerprints(plan.monolingual(w.corpus).values()),
        language=lambda w: json.dumps(plan.corpus(w.corpus).languages[1]),
        beam=lambda w: runs.beam(w.corpus),
    shell:
        call(
            "gradatim.workflow.back_translation:back_translate",
            model="input.model",
            texts="params.texts",
            language="params.language",
            beam="params.beam",
            output="output",
        )

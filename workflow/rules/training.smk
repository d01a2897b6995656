# From shards to trained models and their translations.

from gradatim.workflow.jobs.machine import gpus_for
from gradatim.workflow.jobs.resources import millions_of_pairs, training_needs
from gradatim.workflow.jobs.stored_runs import arm_scorer
from gradatim.workflow.jobs.training import BackTranslateJob, DecodeJob, TrainJob

# Runs side by side use cores better than threads within a run do.
RUN_THREADS = min(8, max(1, machine.cpus // len(settings.seeds)))


wildcard_constraints:
    seed=r"\d+",
    beam=r"\d+",
    arm=f"baseline|{NAME}_{NAME}",


def arm_shards(wildcards):
    return paths.SHARDS.format(corpus=wildcards.corpus, scorer=arm_scorer(wildcards.arm))


def if_we_train(path):
    """An input that takes a rule out of the running where a user's rules train."""
    return checked(lambda w: path(w) if TrainJob.applies(plan, w) else LEFT_TO_ANOTHER)


run_model = if_we_train(lambda w: paths.MODEL.format(**w))


@checked
def arm_baseline(wildcards):
    if not plan.runs.needs_baseline(wildcards.corpus, wildcards.recipe, wildcards.arm):
        return []
    return paths.RUN_RECORD.format(**{**wildcards, "arm": "baseline"})


@checked
def training(wildcards):
    return plan.runs.named(wildcards.corpus, wildcards.recipe).settings


def run_gpus(wildcards):
    return gpus_for(training(wildcards).device, training(wildcards).processes)


def run_needs(wildcards):
    vocabulary = plan.runs.preset(wildcards.corpus).subwords
    millions = millions_of_pairs(wildcards.corpus)
    return training_needs(training(wildcards), vocabulary, millions, run_gpus(wildcards))


rule train_curriculum:
    input:
        shards=if_we_train(arm_shards),
        baseline=arm_baseline,
        trials=checked(lambda w: list(plan.runs.run_trials(w.corpus, w.recipe, w.arm).values())),
        changes=changes(TrainJob, paths.MODEL),
    output:
        model=paths.MODEL,
        record=paths.RUN_RECORD,
        served=paths.SERVED,
    log:
        paths.RUN + "/train.log",
    wildcard_constraints:
        arm=f"{NAME}_{NAME}",
    priority: 1
    threads: machine.threads(run_needs, lambda w: max(RUN_THREADS, training(w).processes))
    resources:
        **machine.resources(run_needs),
        gpu=run_gpus,
        nodes=1,  # or Slurm may give a run GPUs on several machines
    params:
        job=job(TrainJob),
    shell:
        RUN_JOB


# Baselines go first, since each has a curriculum run waiting for it.
use rule train_curriculum as train_baseline with:
    wildcard_constraints:
        arm="baseline",
    priority: 2


rule decode_test:
    input:
        model=run_model,
        shards=arm_shards,
        changes=changes(DecodeJob, paths.TRANSLATIONS),
    output:
        translations=paths.TRANSLATIONS,
        scores=paths.TEST_SCORES,
        sentences=paths.SENTENCE_SCORES,
    log:
        paths.RUN + "/test-beam{beam}.log",
    threads: machine.threads("decode", lambda w: RUN_THREADS)
    resources:
        **machine.resources("decode"),
        gpu=lambda w: gpus_for(training(w).device),
    params:
        job=job(DecodeJob),
    shell:
        RUN_JOB


rule back_translate:
    input:
        model=checked(lambda w: plan.runs.reverse_model(w.corpus)),
        built=checked(lambda w: plan.files.built(BackTranslateJob.user_files(plan, w))),
        changes=changes(BackTranslateJob, paths.BACK_TRANSLATED),
    output:
        pairs=paths.BACK_TRANSLATED,
    log:
        paths.log("back-translate"),
    threads: machine.threads("back-translate", machine.all_cpus)
    resources:
        **machine.resources("back-translate"),
        gpu=lambda w: gpus_for(plan.runs.recipe(w.corpus).settings.device),
    params:
        job=job(BackTranslateJob),
    shell:
        RUN_JOB

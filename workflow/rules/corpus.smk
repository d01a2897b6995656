# From a corpus's name to its tables and subwords.

from gradatim.workflow.jobs.corpus import (
    DownloadJob,
    EncodeJob,
    GenerateDemoJob,
    PrepareJob,
    SubwordsJob,
)
from gradatim.workflow.jobs.near_duplicates import NearDuplicatesJob
from gradatim.workflow.jobs.resources import millions_in


@checked
def corpus_files(wildcards):
    plan.corpora.check_tables_are_ours(wildcards.corpus)
    return plan.files.built(PrepareJob.user_files(plan, wildcards))


@checked
def back_translated(wildcards):
    has_text = plan.corpora.monolingual(wildcards.corpus)
    return paths.BACK_TRANSLATED.format(**wildcards) if has_text else []


@checked
def own_subwords(wildcards):
    return plan.files.built(plan.subwords.own_files(wildcards.corpus))


@checked
def subword_models(wildcards):
    return plan.subwords.models(wildcards.corpus)


rule generate_demo:
    input:
        changes=changes(GenerateDemoJob, paths.DEMO_TEXT),
    output:
        text=paths.DEMO_TEXT,
    log:
        paths.log("generate").format(corpus="demo"),
    resources:
        **machine.resources("small"),
    params:
        job=job(GenerateDemoJob),
    shell:
        RUN_JOB


rule download:
    input:
        changes=changes(DownloadJob, paths.VERIFIED_DOWNLOAD),
    output:
        link=paths.VERIFIED_DOWNLOAD,
    log:
        paths.log("download-{file}"),
    wildcard_constraints:
        file="[^/]+",
    localrule: True
    resources:
        **machine.resources("download"),
    params:
        job=job(DownloadJob),
    shell:
        RUN_JOB


rule prepare:
    input:
        built=corpus_files,
        back_translated=back_translated,
        changes=changes(PrepareJob, paths.TRAIN),
    output:
        train=paths.TRAIN,
        dev=paths.DEV,
        test=paths.TEST,
        rejected=paths.REJECTED,
        summary=paths.SUMMARY,
    log:
        paths.log("prepare"),
    threads: machine.threads("prepare", machine.all_cpus)
    resources:
        **machine.resources("prepare", lambda w: millions_in(PrepareJob.user_files(plan, w))),
    params:
        job=job(PrepareJob),
    shell:
        RUN_JOB


rule near_duplicates:
    input:
        train=paths.TRAIN,
        dev=paths.DEV,
        test=paths.TEST,
        changes=changes(NearDuplicatesJob, paths.NEAR_DUPLICATES),
    output:
        table=paths.NEAR_DUPLICATES,
    log:
        paths.log("near-duplicates"),
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(NearDuplicatesJob),
    shell:
        RUN_JOB


rule learn_subwords:
    input:
        train=paths.TRAIN,
        built=own_subwords,
        changes=changes(SubwordsJob, paths.SUBWORDS),
    output:
        model=paths.SUBWORDS,
    log:
        paths.log("subwords"),
    threads: machine.threads("subwords")
    resources:
        **machine.resources("subwords"),
    params:
        job=job(SubwordsJob),
    shell:
        RUN_JOB


use rule learn_subwords as learn_target_subwords with:
    input:
        train=paths.TRAIN,
        built=own_subwords,
        changes=changes(SubwordsJob, paths.TARGET_SUBWORDS),
    output:
        model=paths.TARGET_SUBWORDS,
    log:
        paths.log("subwords-target"),


rule encode:
    input:
        train=paths.TRAIN,
        subwords=subword_models,
        changes=changes(EncodeJob, paths.PIECES),
    output:
        pieces=paths.PIECES,
    log:
        paths.log("encode"),
    threads: machine.threads("blocks")
    resources:
        **machine.resources("blocks"),
    params:
        job=job(EncodeJob),
    shell:
        RUN_JOB

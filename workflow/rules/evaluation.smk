# The test sets' tables, and each run's translations of the named ones.

from gradatim.workflow.jobs.test_sets import TestSetJob, TranslateTestJob
from gradatim.workflow.jobs.user_files import refuse_overwriting_tests
from gradatim.workflow.settings.corpora import OWN_TEST


@checked
def test_files(wildcards):
    files = TestSetJob.user_files(plan, wildcards)
    refuse_overwriting_tests(wildcards.corpus, wildcards.test, files)
    return plan.files.built(files)


rule test_set:
    input:
        prepared=lambda w: (paths.TEST if w.test == OWN_TEST else paths.TRAIN).format(**w),
        built=test_files,
        changes=changes(TestSetJob, paths.TEST_SET),
    output:
        table=paths.TEST_SET,
        sources=paths.TEST_SOURCES,
        references=paths.TEST_REFERENCES,
    log:
        paths.log("test-set-{test}"),
    wildcard_constraints:
        test=NAME,
    threads: machine.threads("report")
    resources:
        **machine.resources("report"),
    params:
        job=job(TestSetJob),
    shell:
        RUN_JOB


rule translate_test:
    input:
        model=run_model,
        sources=paths.TEST_SOURCES,
        changes=changes(TranslateTestJob, paths.TEST_TRANSLATIONS),
    output:
        translations=paths.TEST_TRANSLATIONS,
    log:
        paths.RUN + "/{test}-beam{beam}.log",
    wildcard_constraints:
        test=rf"(?!{OWN_TEST}-beam\d+\.){NAME}",
    threads: machine.threads("decode", lambda w: RUN_THREADS)
    resources:
        **machine.resources("decode"),
        gpu=lambda w: gpus_for(training(w).device),
    params:
        job=job(TranslateTestJob),
    shell:
        RUN_JOB

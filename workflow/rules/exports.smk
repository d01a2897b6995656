# From scores to files for other trainers.

from gradatim.workflow.jobs.exports import (
    AlignedScoresJob,
    OpusTrainerJob,
    PacedTsvJob,
    SortedTextJob,
    SortedTsvJob,
)


rule aligned_scores:
    input:
        train=paths.TRAIN,
        others=[paths.DEV, paths.TEST, paths.REJECTED, paths.SUMMARY],
        scores=paths.SCORES,
        changes=changes(AlignedScoresJob, paths.ALIGNED),
    output:
        folder=directory(paths.ALIGNED),
    log:
        paths.log("aligned-{scorer}"),
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(AlignedScoresJob),
    shell:
        RUN_JOB


rule sorted_text:
    input:
        raw=raw_scores,
        train=paths.TRAIN,
        changes=changes(SortedTextJob, paths.SORTED_SOURCE),
    output:
        source=paths.SORTED_SOURCE,
        target=paths.SORTED_TARGET,
    log:
        paths.log("sorted-{scorer}"),
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(SortedTextJob),
    shell:
        RUN_JOB


rule sorted_tsv:
    input:
        raw=raw_scores,
        train=paths.TRAIN,
        changes=changes(SortedTsvJob, paths.SORTED_TSV),
    output:
        text=paths.SORTED_TSV,
    log:
        paths.log("sorted-tsv-{scorer}"),
    threads: machine.threads("sort")
    resources:
        **machine.resources("sort"),
    params:
        job=job(SortedTsvJob),
    shell:
        RUN_JOB


rule paced_tsv:
    input:
        text=paths.SORTED_TSV,
        changes=changes(PacedTsvJob, paths.PACED_TSV),
    output:
        paced=paths.PACED_TSV,
    log:
        paths.log("paced-{scorer}_{pacing}"),
    resources:
        **machine.resources("lines"),
    params:
        job=job(PacedTsvJob),
    shell:
        RUN_JOB


rule opustrainer:
    input:
        text=paths.SORTED_TSV,
        changes=changes(OpusTrainerJob, paths.OPUSTRAINER),
    output:
        folder=directory(paths.OPUSTRAINER),
    log:
        paths.log("opustrainer-{scorer}_{pacing}"),
    resources:
        **machine.resources("lines"),
    params:
        job=job(OpusTrainerJob),
    shell:
        RUN_JOB

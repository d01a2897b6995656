# The ordered pairs that a user's rule trains on, in place of our trainer.

from gradatim.workflow.jobs.ordered_pairs import OrderedPairsJob


rule ordered_pairs:
    input:
        shards=arm_shards,
        text=lambda w: paths.SORTED_TSV.format(corpus=w.corpus, scorer=arm_scorer(w.arm)),
        changes=changes(OrderedPairsJob, paths.ORDERED_PAIRS),
    output:
        pairs=paths.ORDERED_PAIRS,
    log:
        paths.RUN + "/pairs.log",
    resources:
        **machine.resources("lines"),
    params:
        job=job(OrderedPairsJob),
    shell:
        RUN_JOB

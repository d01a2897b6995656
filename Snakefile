# gradatim: how hard is each sentence pair, and does training easy-to-hard help?

from importlib.resources import files

RULES = files("gradatim.workflow") / "rules"


include: RULES / "setup.smk"
include: RULES / "corpus.smk"
include: RULES / "scores.smk"
include: RULES / "exports.smk"
include: RULES / "training.smk"
include: RULES / "own_trainer.smk"
include: RULES / "evaluation.smk"
include: RULES / "reports.smk"


rule demo:
    default_target: True
    input:
        "reports/demo_rarity_sqrt.html",

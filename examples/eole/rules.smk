# Trains with eole, which has an environment of its own:
#   python3.11 -m venv eole-env && eole-env/bin/pip install eole==0.6.4 aiohttp

EOLE = "eole-env/bin/python run_eole.py"
EOLE_RUN = "data/{corpus}/runs/eole-{hash}/{arm}/seed-{seed}"


rule eole_train:
    input:
        EOLE_RUN + "/pairs.tsv",
        "data/{corpus}/subwords.model",
    output:
        directory(EOLE_RUN + "/eole"),
    log:
        EOLE_RUN + "/train.log",
    shell:
        "{EOLE} train {input:q} {wildcards.seed} {output:q} > {log:q} 2>&1"


rule eole_translate:
    input:
        EOLE_RUN + "/eole",
        "data/{corpus}/tests/{test}.source.txt",
        "data/{corpus}/subwords.model",
    output:
        EOLE_RUN + "/{test}-beam{beam}.txt",
    log:
        EOLE_RUN + "/{test}-beam{beam}.log",
    shell:
        "{EOLE} translate {input:q} {wildcards.beam} {output:q} > {log:q} 2>&1"

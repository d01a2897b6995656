# Fine-tunes a pretrained model with Hugging Face's Trainer. It needs `pip install accelerate`.

T5_RUN = "data/{corpus}/runs/t5-{hash}/{arm}/seed-{seed}"


rule t5_train:
    input:
        T5_RUN + "/pairs.tsv",
    output:
        directory(T5_RUN + "/model"),
    log:
        T5_RUN + "/train.log",
    threads: workflow.cores  # one run at a time
    shell:
        "python finetune.py train {input:q} {wildcards.seed} {output:q} > {log:q} 2>&1"


rule t5_translate:
    input:
        T5_RUN + "/model",
        "data/{corpus}/tests/{test}.source.txt",
    output:
        T5_RUN + "/{test}-beam{beam}.txt",
    log:
        T5_RUN + "/{test}-beam{beam}.log",
    threads: workflow.cores
    shell:
        "python finetune.py translate {input:q} {wildcards.beam} {output:q} > {log:q} 2>&1"

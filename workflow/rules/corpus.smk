# From a corpus's name to its tables and subwords.


rule generate_demo:
    output:
        "data/demo/generated.tsv",
    log:
        "data/demo/logs/generate.log",
    shell:
        call("scoring.corpus.demo.grammar:generate", output="output")


rule download:
    output:
        "data/{corpus}/verified/{file}",
    log:
        "data/{corpus}/logs/download-{file}.log",
    wildcard_constraints:
        file="[^/]+",
    localrule: True
    params:
        download=checked(lambda w: plan.download(w.corpus, w.file)),
        # Taking `output` keeps a param from being a rerun trigger: a moved mirror changes no result.
        file=lambda w, output: json.dumps(f"data/{w.corpus}/downloads/{w.file}"),
        mirrored=lambda w, output: json.dumps(plan.mirrored(w.corpus, w.file) or None),
    shell:
        call(
            "scoring.corpus.download:fetch",
            download="params.download",
            file="params.file",
            mirrored="params.mirrored",
            link="output",
        )


rule prepare:
    input:
        checked(lambda w: plan.corpus_inputs(w.corpus)),
    output:
        multiext(
            "data/{corpus}/",
            "train.parquet",
            "dev.parquet",
            "test.parquet",
            "rejected.parquet",
            "summary.json",
        ),
    log:
        "data/{corpus}/logs/prepare.log",
    threads: CPUS
    params:
        corpus=lambda w: plan.corpus_data(w.corpus),
        paths=lambda w: json.dumps(plan.corpus_paths(w.corpus)),
        fingerprints=lambda w: plan.files.fingerprints(plan.corpus_paths(w.corpus).values()),
    shell:
        call(
            "scoring.corpus.prepare:prepare_corpus",
            corpus="params.corpus",
            paths="params.paths",
            folder="data/{wildcards.corpus}",
        )


rule learn_subwords:
    input:
        "data/{corpus}/train.parquet",
    output:
        "data/{corpus}/subwords.model",
    log:
        "data/{corpus}/logs/subwords.log",
    threads: CPUS
    params:
        settings=lambda w: settings.subwords.model_dump_json(),
    shell:
        call(
            "scoring.corpus.subwords:learn_subwords",
            train="input",
            model="output",
            settings="params.settings",
            threads="threads",
        )


rule encode:
    input:
        train="data/{corpus}/train.parquet",
        model="data/{corpus}/subwords.model",
    output:
        "data/{corpus}/pieces.parquet",
    log:
        "data/{corpus}/logs/encode.log",
    threads: CPUS
    shell:
        call(
            "scoring.corpus.subwords:encode_pairs",
            train="input.train",
            model="input.model",
            output="output",
            threads="threads",
        )

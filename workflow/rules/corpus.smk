# From a corpus's name to its tables and subwords.


rule generate_demo:
    output:
        "data/demo/generated.tsv",
    log:
        "data/demo/logs/generate.log",
    resources:
        **resources("small"),
    shell:
        call("gradatim.scoring.corpus.demo.grammar:generate", output="output")


rule download:
    output:
        "data/{corpus}/verified/{file}",
    log:
        "data/{corpus}/logs/download-{file}.log",
    wildcard_constraints:
        file="[^/]+",
    localrule: True
    resources:
        **resources("download"),
    params:
        download=checked(lambda w: plan.download(w.corpus, w.file)),
        # Taking `output` keeps a param from being a rerun trigger: a moved mirror changes no result.
        file=lambda w, output: json.dumps(f"data/{w.corpus}/downloads/{w.file}"),
        mirrored=lambda w, output: json.dumps(plan.mirrored(w.corpus, w.file) or None),
    shell:
        call(
            "gradatim.scoring.corpus.fetch.download:fetch",
            download="params.download",
            file="params.file",
            mirrored="params.mirrored",
            link="output",
        )


rule prepare:
    input:
        checked(lambda w: plan.corpus_inputs(w.corpus)),
        synthetic=checked(
            lambda w: (
                f"data/{w.corpus}/back-translated.parquet" if plan.monolingual(w.corpus) else []
            )
        ),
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
    threads: threads_for("prepare", CPUS)
    resources:
        **resources("prepare", lambda w, input: millions_in(input)),
    params:
        corpus=lambda w: plan.corpus_data(w.corpus),
        paths=lambda w: json.dumps(plan.corpus_paths(w.corpus)),
        fingerprints=lambda w: plan.files.fingerprints(plan.corpus_paths(w.corpus).values()),
        swapped=lambda w: json.dumps(plan.is_reverse(w.corpus)),
    shell:
        call(
            "gradatim.scoring.corpus.prepare:prepare_corpus",
            corpus="params.corpus",
            paths="params.paths",
            folder="data/{wildcards.corpus}",
            synthetic="input.synthetic",
            reverse="params.swapped",
        )


rule learn_subwords:
    input:
        "data/{corpus}/train.parquet",
        checked(lambda w: as_inputs(runs.own_subwords(w.corpus))),
    output:
        "data/{corpus}/subwords.model",
    log:
        "data/{corpus}/logs/subwords.log",
    threads: threads_for("subwords")
    resources:
        **resources("subwords"),
    params:
        settings=checked(lambda w: json.dumps(runs.subwords(w.corpus))),
        fingerprints=lambda w: plan.files.fingerprints(runs.own_subwords(w.corpus)),
        side=lambda w, output: json.dumps("target" if ".target." in output[0] else "source"),
    shell:
        call(
            "gradatim.scoring.corpus.subwords:learn_subwords",
            train="input[0]",
            model="output",
            settings="params.settings",
            threads="threads",
            side="params.side",
        )


use rule learn_subwords as learn_target_subwords with:
    output:
        "data/{corpus}/subwords.target.model",
    log:
        "data/{corpus}/logs/subwords-target.log",


@checked
def subword_models(wildcards):
    return runs.subword_models(wildcards.corpus)


rule encode:
    input:
        train="data/{corpus}/train.parquet",
        models=subword_models,
    output:
        "data/{corpus}/pieces.parquet",
    log:
        "data/{corpus}/logs/encode.log",
    threads: threads_for("blocks")
    resources:
        **resources("blocks"),
    params:
        models=lambda w: json.dumps(subword_models(w)),
        by_word=json.dumps(not settings.subwords.model),
    shell:
        call(
            "gradatim.scoring.corpus.encode:encode_pairs",
            train="input.train",
            models="params.models",
            output="output",
            by_word="params.by_word",
        )

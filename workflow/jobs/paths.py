"""Every path that the workflow reads or writes, relative to the working folder, with wildcards."""

CORPUS = "data/{corpus}"
DEMO_TEXT = "data/demo/generated.tsv"
DOWNLOAD = CORPUS + "/downloads/{file}"
VERIFIED_DOWNLOAD = CORPUS + "/verified/{file}"  # a link to the download, or into the mirror
BACK_TRANSLATED = CORPUS + "/back-translated.parquet"

TRAIN = CORPUS + "/train.parquet"
DEV = CORPUS + "/dev.parquet"
TEST = CORPUS + "/test.parquet"
REJECTED = CORPUS + "/rejected.parquet"
SUMMARY = CORPUS + "/summary.json"
NEAR_DUPLICATES = CORPUS + "/near_duplicates.parquet"
SUBWORDS = CORPUS + "/subwords.model"
TARGET_SUBWORDS = CORPUS + "/subwords.target.model"
PIECES = CORPUS + "/pieces.parquet"

TEST_SET = CORPUS + "/tests/{test}.parquet"
TEST_SOURCES = CORPUS + "/tests/{test}.source.txt"
TEST_REFERENCES = CORPUS + "/tests/{test}.reference.txt"

RAW_SCORES = CORPUS + "/raw_scores/{scorer}.parquet"
FITTED_SCORER = CORPUS + "/raw_scores/{scorer}.shards/fitted"
SCORE_SHARD = CORPUS + "/raw_scores/{scorer}.shards/{number}-of-{shards}.parquet"
USER_TIMING = CORPUS + "/timings/{scorer}.tsv"  # the benchmark file of a user's scoring rule
SCORES = CORPUS + "/scores/{scorer}.parquet"
DIFFICULTY = CORPUS + "/difficulty.parquet"
SHARDS = CORPUS + "/shards/{scorer}"

ALIGNED = CORPUS + "/aligned/{scorer}"
SORTED_SOURCE = CORPUS + "/sorted/{scorer}.source.txt"
SORTED_TARGET = CORPUS + "/sorted/{scorer}.target.txt"
SORTED_TSV = CORPUS + "/sorted/{scorer}.tsv"
PACED_TSV = CORPUS + "/paced/{scorer}_{pacing}.tsv"
OPUSTRAINER = CORPUS + "/opustrainer/{scorer}_{pacing}"

RUN = CORPUS + "/runs/{recipe}/{arm}/seed-{seed}"
ORDERED_PAIRS = RUN + "/pairs.tsv"  # for a user's trainer
MODEL = RUN + "/model.pt"
RUN_RECORD = RUN + "/run.json"
SERVED = RUN + "/served.parquet"
TRANSLATIONS = RUN + "/test-beam{beam}.txt"
TEST_SCORES = RUN + "/test-beam{beam}.json"
SENTENCE_SCORES = RUN + "/test-beam{beam}.parquet"
TEST_TRANSLATIONS = RUN + "/{test}-beam{beam}.txt"  # of any test set
OWN_METRIC = RUN + "/{test}-beam{beam}.{metric}.txt"  # a user's rule writes it
NEXT_LOOK = CORPUS + "/looks/{question}.json"

# Costly results, each in a folder that is named for its content. No rule declares these, so
# Snakemake never deletes them.
STORE = CORPUS + "/store"

REPORTS = "reports"
CORPUS_PAGE = REPORTS + "/{corpus}.html"
CORPUS_NUMBERS = REPORTS + "/{corpus}.json"
EXPERIMENT_PAGE = REPORTS + "/{corpus}_{scorer}_{pacing}.html"
EXPERIMENT_NUMBERS = REPORTS + "/{corpus}_{scorer}_{pacing}.json"
COMPARISON_PAGE = REPORTS + "/{corpus}_{scorer}_{pacing}_vs_{against}.html"
COMPARISON_NUMBERS = REPORTS + "/{corpus}_{scorer}_{pacing}_vs_{against}.json"
BASELINE_NUMBERS = REPORTS + "/{corpus}_baseline.json"
INDEX_PAGE = REPORTS + "/index.html"
INDEX_NUMBERS = REPORTS + "/index.json"
INDEX_LOG = "data/index.log"
PAPER_ITEM = REPORTS + "/{report}.{item}.{ending}"  # one table or chart of any page
PAPER_NUMBERS = REPORTS + "/{report}.json"
PAPER_LOG = "data/paper.logs/{report}.{item}.{ending}.log"

CONFIG, USER_RULES = "config.yaml", "rules.smk"
# Scratch files of the workflow. Deleting them changes no result.
SCRATCH = ".snakemake/gradatim"
JOB_FILES = SCRATCH + "/jobs"
CHANGE_STAMPS = SCRATCH + "/changes"
DIGEST_CACHE = SCRATCH + "/digests"
LOCKS = SCRATCH + "/locks"
PAGES_LOCK = SCRATCH + "/pages.lock"


def split_tables(corpus: str) -> list[str]:
    return [table.format(corpus=corpus) for table in (TRAIN, DEV, TEST)]


def log(name: str) -> str:
    return f"{CORPUS}/logs/{name}.log"


def of_variant(report: str) -> str:
    """The same report's path for a variant of the training settings."""
    return report.replace(REPORTS, REPORTS + "/{variant}", 1)

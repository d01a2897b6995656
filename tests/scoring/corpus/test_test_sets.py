import lzma
from pathlib import Path

import polars as pl
import pytest

from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.corpus.test_sets import named_test_set, own_test_set
from gradatim.scoring.errors import InputError
from gradatim.train.evaluation.comparison import EvaluationSet

PAIRS = [("Un chat.", "A cat."), ("Un chien.", "A dog."), ("Une vache.", "A cow.")]


@pytest.fixture
def named(tmp_path):
    def read(test, trained=(("Oui.", "Yes."),), languages=("fr", "en"), reverse=False, **options):
        train = tmp_path / "train.parquet"
        pl.DataFrame(trained, ["source", "target"], orient="row").write_parquet(train)
        corpus = CorpusData(languages=languages, train="unread.tsv", test=test, **options)
        paths = {name: Path(name) for entry in corpus.test for name in entry.locations()}
        return named_test_set(corpus, paths, train, reverse)

    return read


def segments(side):
    one, two, three = (f'<seg id="{n}">{pair[side]}</seg>\n' for n, pair in enumerate(PAIRS))
    return f'<doc docid="a">\n{one}{two}</doc>\n<doc docid="b">\n{three}</doc>\n'


def test_documents_in_each_format(named, write, tmp_path):
    table = pl.DataFrame(PAIRS, ["fr", "en"], orient="row").with_columns(
        Talk_ID=pl.Series([7, 7, 8])
    )
    table.write_parquet(tmp_path / "a.parquet")
    wmt = "".join(
        f'<doc id="{name}">\n'
        + "".join(
            f'<{tag} lang="{code}">\n'
            + "".join(f'<seg id="{n}">{pair[side]}</seg>\n' for n, pair in enumerate(some))
            + f"</{tag}>\n"
            for side, (tag, code) in enumerate([("src", "fr"), ("ref", "en")])
        )
        + "</doc>\n"
        for name, some in {"a": PAIRS[:2], "b": PAIRS[2:]}.items()
    )
    tags = "<url>u</url>\n<talkid>1</talkid>\n{}\n{}\n<talkid>2</talkid>\n{}\n"
    for entry in (
        str(tmp_path / "a.parquet"),
        write("a.csv", table.write_csv(line_terminator="\r\n"), "utf-8-sig"),
        write("a.jsonl", table.write_ndjson()),
        write("a.xml", f"<dataset>\n{wmt}</dataset>"),
        {"fr": write("fr.sgm", segments(0)), "en": write("en.sgm", segments(1))},
        {code: write(f"tags.{code}", tags.format(*table[code])) for code in ("fr", "en")},
    ):
        found = named(entry)
        first, second, third = found["document"]
        assert found.select("source", "target").rows() == PAIRS
        assert first == second != third and third is not None, entry


def test_plain_files_have_no_documents_and_training_pairs_are_marked(named, aligned):
    trained = [("un chat", "Something else."), ("Autre chose.", "A cow.")]
    found = named(aligned(PAIRS), trained)
    assert found.select("document", "in_train").rows() == [
        (None, True),
        (None, False),
        (None, True),
    ]
    assert not named(aligned(PAIRS), trained, clean={"overlap": False})["in_train"].any()
    turned = named(aligned(PAIRS), [("A dog.", "Non.")], reverse=True)
    assert turned.select("source", "in_train").row(1) == ("A dog.", True)
    with pytest.raises(InputError, match="all its pairs are in train"):
        named(aligned(PAIRS), PAIRS)


def test_a_split_off_test_set_keeps_its_documents(prepare, write, demo_pairs):
    rows = [(*pair, str(n // 10)) for n, pair in enumerate(demo_pairs[:200])]
    file = write("all.tsv", "".join("\t".join(row) + "\n" for row in [("fr", "en", "doc"), *rows]))
    folder = prepare(file, split={"dev": 0, "test": 30}, clean=False).folder
    corpus = CorpusData(languages=("fr", "en"), train=file)
    found = own_test_set(folder / "test.parquet", corpus, {file: Path(file)})
    assert found["document"].to_list() == [f"1: {(line - 2) // 10}" for line in found["line"]]


@pytest.mark.parametrize("name, language", [("kftt", "ja"), ("ted", "zh")])
def test_real_test_sets_are_resampled_by_article_or_talk(named, real_data, name, language):
    file = real_data / "corpora" / name / "test.tsv.xz"
    lines = lzma.decompress(file.read_bytes()).decode().split("\n")[1:-1]
    found = named(str(file), languages=(language, "en")).to_dict(as_series=False)
    groups = EvaluationSet(found["target"], (), found["source"], found["document"]).groups
    assert groups.unit == "documents"
    assert len(groups) == len({line.rpartition("\t")[2] for line in lines})

"""Each built-in corpus, from a loopback server, in archives laid out like the real ones."""

import gzip
import hashlib
import json
from pathlib import Path

import polars as pl
import pytest

from gradatim.workflow.settings.corpora import Corpus


def train_tags(xml):
    """WIT3's XML of a set, rewritten as its training files are."""
    lines = xml.decode().splitlines()[3:-2]
    return "".join(
        " " + (line.partition(">")[2].removesuffix("</seg>") if "<seg" in line else line) + "\n"
        for line in lines
    )


def as_sgml(plain):
    segments = "".join(
        f'<seg id="{n}">{line}</seg>\n' for n, line in enumerate(plain.decode().split("\n")[:-1], 1)
    )
    return f'<srcset setid="x">\n<doc docid="d">\n{segments}</doc>\n</srcset>\n'


def layouts(samples):
    """For each corpus: its archives' members, with * for the language, and the pairs in each part."""

    def sample(name):
        content = (samples / name).read_bytes()
        return gzip.decompress(content) if name.endswith(".gz") else content

    def ted(year, name, direction="fr-en"):
        return lambda code: sample(f"iwslt{year}/IWSLT{year}.TED.{name}.{direction}.{code}.xml")

    def news(name):
        return lambda code: sample(f"wmt-plain/{name}.{code}.gz")

    tags = {"fr-en/train.tags.fr-en.*": lambda code: train_tags(ted(16, "tst2010")(code))}
    sides = {"en": "src.en", "de": "ref.de"}
    return {
        "envi": (
            {
                "train-en-vi.tgz": {
                    "train.*": lambda code: sample(f"iwslt15-stanford/train.10k.{code}")
                }
            },
            (10_000, 1553, 1268),
        ),
        "iwslt16-fren": (
            {
                "fr-en.tgz": tags
                | {
                    f"fr-en/IWSLT16.TED.{name}.fr-en.*.xml": ted(16, name)
                    for name in ("tst2013", "tst2014")
                }
            },
            (1664, 1026, 1305),
        ),
        "iwslt17-fren": (
            {
                "fr-en.tgz": tags
                | {
                    f"fr-en/IWSLT17.TED.{name}.fr-en.*.xml": ted(17, name, "en-fr")
                    for name in ("dev2010", "tst2015")
                }
            },
            (1664, 890, 1210),
        ),
        "ende": (
            {
                "training-parallel-europarl-v7.tgz": {
                    "training/europarl-v7.de-en.*": news("news-test2008")
                },
                "training-parallel-commoncrawl.tgz": {
                    "commoncrawl.de-en.*": lambda code: sample(f"wmt-noisy/train.10k.{code}")
                },
                "training-parallel-nc-v11.tgz": {
                    "training-parallel-nc-v11/news-commentary-v11.de-en.*": news("newstest2009")
                },
                "test-full.tgz": {
                    f"test-full/newstest2014-deen-{side}.sgm": lambda _, side=side: sample(
                        f"wmt-sgm/newstest2014-deen-{side}.sgm"
                    )
                    for side in sides.values()
                },
                "test.tgz": {
                    f"test/newstest2016-ende-{side}.sgm": lambda _, code=code: as_sgml(
                        news("newstest2016-ende")(code)
                    )
                    for code, side in sides.items()
                },
            },
            (2051 + 10_000 + 2525, 3003, 2999),
        ),
    }


@pytest.mark.parametrize("name", ["envi", "iwslt16-fren", "iwslt17-fren", "ende"])
def test_a_built_in_corpus_end_to_end(folder, server, archive, real_data, name):
    corpus = Corpus.model_validate({"based_on": name})
    archives, (train, dev, test) = layouts(real_data / "samples")[name]
    downloads = {}
    for file, download in corpus.downloads.items():
        if file in archives:
            members = {
                pattern.replace("*", code): content(code)
                for pattern, content in archives[file].items()
                for code in corpus.languages
            }
            served = Path(archive(file, members)).read_bytes()
            hashes = {"checksum": "sha256:" + hashlib.sha256(served).hexdigest()}
        else:  # the real archive, against the catalogue's own hashes
            served, hashes = (
                (real_data / "mirror" / name / file).read_bytes(),
                {"members": download.members},
            )
        server.files[f"/{file}"] = served
        downloads[file] = {"urls": [f"{server.url}/{file}"], **hashes}
    folder.configure(corpora={name: {"downloads": downloads}})
    folder.run(f"data/{name}/train.parquet")
    summary = json.loads((folder.path / f"data/{name}/summary.json").read_text())
    assert summary["kept"]["train"] + sum(summary["rejected"].values()) == train
    assert (summary["kept"]["dev"], summary["kept"]["test"]) == (dev, test)
    assert summary["kept"]["train"] > 0.9 * train


def test_a_tatoeba_pair_and_a_users_urls(folder, server, archive, demo_pairs):
    french, english = (
        "".join(f"{line}\n" for line in side) for side in zip(*demo_pairs[:100], strict=True)
    )
    members = {"Tatoeba.en-fr.fr": french, "Tatoeba.en-fr.en": english, "README": ""}
    server.files |= {"/t.zip": Path(archive("t.zip", members)).read_bytes()}
    server.files |= {
        "/fr/a%20b.txt?key=1": french.encode(),
        "/en/a%20b.txt?key=1": english.encode(),
    }
    opus = {
        "based_on": "tatoeba",
        "downloads": {"en-fr.txt.zip": {"urls": [f"{server.url}/t.zip"]}},
    }
    urls = {"train": [{code: f"{server.url}/{code}/a%20b.txt?key=1" for code in ("fr", "en")}]}
    common = {"languages": ["en", "fr"], "split": {"dev": 0, "test": 0}}
    folder.configure(corpora={"opus": opus | common, "urls": urls | common})
    folder.run("data/opus/train.parquet", "data/urls/train.parquet")
    for name in ("opus", "urls"):
        table = pl.read_parquet(folder.path / f"data/{name}/train.parquet", glob=False)
        assert table.select("target", "source").rows() == demo_pairs[:100]
    assert table["origin"][0] == f"{server.url}/en/a%20b.txt"


def test_fren_reversed_comes_from_the_mirror(folder, real_data):
    reversed_fren = {"based_on": "fren", "languages": ["en", "fr"], "clean": False}
    folder.configure(mirror=str(real_data / "mirror"), corpora={"enfr": reversed_fren})
    assert "read 175,621 pairs" in folder.run("data/enfr/train.parquet")
    assert folder.planned("data/enfr/train.parquet", "--config", "mirror=/moved") == {}

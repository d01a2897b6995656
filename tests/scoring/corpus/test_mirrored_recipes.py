"""The recipes whose files have no address, on stand-ins of the same layout."""

import lzma

import polars as pl
import pytest

from gradatim.scoring.corpus.fetch.download import fetch
from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.errors import InputError
from gradatim.workflow.settings.corpora import Corpus

PAIRS = {"train": ("猫", '"Tama" is a cat.'), "dev": ("犬", "A dog."), "test": ("鳥", "A bird.")}


@pytest.mark.parametrize("name, header", [("ted", "zh\ten\ttalk"), ("kftt", "ja\ten\tarticle")])
def test_the_files_come_from_the_mirror(tmp_path, name, header):
    corpus, links = Corpus.model_validate({"based_on": name, "clean": False}), {}
    (tmp_path / name).mkdir()
    for part, (source, target) in PAIRS.items():
        file = f"{part}.tsv.xz"
        mirrored, links[file] = tmp_path / name / file, tmp_path / "verified" / file
        arguments = corpus.downloads[file], tmp_path / "downloads" / file, mirrored, links[file]
        with pytest.raises(InputError, match=f"holds {name}/{file} with `mirror: FOLDER`"):
            fetch(*arguments)
        mirrored.write_bytes(lzma.compress(f"{header}\n{source}\t{target}\t7\n".encode()))
        fetch(*arguments)
    prepare_corpus(corpus, links, tmp_path)
    for part, pair in PAIRS.items():
        assert pl.read_parquet(tmp_path / f"{part}.parquet")["source", "target"].rows() == [pair]

import gzip

import polars as pl
import pytest

from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs.corpus_plan import CorpusPlan
from gradatim.workflow.jobs.user_files import UserFiles
from gradatim.workflow.settings.config import Settings

PAIRS = [("Un chat.", "A cat."), ("Un chien.", "A dog."), ("Un âne.", "A donkey.")]


def tsv(*pairs):
    return "fr\ten\n" + "".join(f"{french}\t{english}\n" for french, english in pairs)


class NoUserRules:
    def writes(self, path):
        return False


def corpus_plan(**corpus):
    return CorpusPlan(Settings.model_validate({"corpora": {"a": corpus}}), UserFiles(NoUserRules()))


@pytest.mark.parametrize("name", ["my [shards]", "my [shards]/part-*.tsv"])
def test_shards_are_read_in_order_and_keep_their_origin(prepare, write, tmp_path, name):
    files = [
        write(f"my [shards]/part-{number}.tsv", tsv(pair))
        for number, pair in enumerate(PAIRS, start=9)
    ]
    write("my [shards]/README.md", "Pets")
    result = prepare(str(tmp_path / name))
    assert (result.pairs, result.train["origin"].to_list()) == (PAIRS, files)
    assert corpus_plan(languages=["fr", "en"], train=str(tmp_path / name)).files_read("a") == files


def test_a_pattern_that_matches_nothing_stops(prepare, tmp_path):
    with pytest.raises(InputError, match=r"there is no file .*\*\.tsv"):
        prepare(str(tmp_path / "*.tsv"))


def test_patterns_for_each_language_must_pair_up(prepare, aligned, write, tmp_path):
    aligned(PAIRS[:1], "a"), aligned(PAIRS[1:], "b")
    entry = {code: str(tmp_path / f"*.{code}") for code in ("fr", "en")}
    assert prepare(entry).pairs == PAIRS
    write("c.fr", "Une poule."), write("d.en", "A goat.")
    with pytest.raises(InputError, match="do not pair up by name"):
        prepare(entry)


@pytest.mark.parametrize("save", [pl.DataFrame.write_ipc_stream, pl.DataFrame.write_ipc])
def test_a_saved_dataset_gives_each_part_its_own_split(prepare, write, tmp_path, save):
    write("saved/dataset_dict.json", "{}")
    for split, pair in zip(("train", "validation", "test"), PAIRS, strict=True):
        write(f"saved/{split}/state.json", "{}")
        table = pl.DataFrame({"translation": [{"en": pair[1], "fr": pair[0]}]})
        save(table, tmp_path / f"saved/{split}/data-00000-of-00001.arrow")
    folder = str(tmp_path / "saved")
    result = prepare(folder, dev=folder, test=folder)
    assert [part["source"].item() for part in (result.train, result.dev, result.test)] == [
        french for french, _ in PAIRS
    ]
    write("saved/extra.tsv", tsv(*PAIRS))
    with pytest.raises(InputError, match=r"cannot tell which .* are the train set"):
        prepare(folder)


def test_content_tells_compression_and_archives(prepare, write, aligned):
    assert prepare(write("plain.tsv.gz", tsv(*PAIRS))).pairs == PAIRS
    assert prepare(write("packed.tsv", gzip.compress(tsv(*PAIRS).encode()))).pairs == PAIRS
    assert prepare(aligned(PAIRS, languages=("fr", "tar")), languages=["fr", "tar"]).pairs == PAIRS


@pytest.mark.parametrize("code", ["zh", "cmn", "zh_Hans"])
def test_tatoeba_files_chinese_under_cmn(prepare, archive, code):
    corpus = corpus_plan(based_on="tatoeba", languages=[code, "en"])["a"]
    assert list(corpus.downloads) == ["cmn-en.txt.zip"]
    members = {
        member: text
        for (_, member), text in zip(
            corpus.train[0].files(corpus.languages), ("我有一只猫。", "I have a cat."), strict=True
        )
    }
    assert list(members) == ["Tatoeba.cmn-en.cmn", "Tatoeba.cmn-en.en"]
    result = prepare(archive("a.zip", members), languages=[code, "en"])
    assert (result.pairs, result.warnings) == ([tuple(members.values())], [])

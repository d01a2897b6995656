"""Real files in every layout: the published counts, in step, with little lost to cleaning."""

import polars as pl
import pytest


def two(pattern, languages):
    return languages.split(), {code: pattern.replace("*", code) for code in languages.split()}


def one(name, languages, **options):
    return languages.split(), {"file": name, **options}


IWSLT16 = {
    "dev2010": 887,
    "tst2010": 1664,
    "tst2011": 818,
    "tst2012": 1124,
    "tst2013": 1026,
    "tst2014": 1305,
}
NEWS = {
    "news-test2008": 2051,
    "newstest2009": 2525,
    "newstest2013": 3000,
    "newstest2014-deen": 3003,
    "newstest2015-ende": 2169,
    "newstest2016-ende": 2999,
}
SGML = {"en": "wmt-sgm/newstest2014-deen-src.en.sgm", "de": "wmt-sgm/newstest2014-deen-ref.de.sgm"}
CLEAN = [
    *(
        (*two(f"iwslt16/IWSLT16.TED.{name}.fr-en.*.xml", "fr en"), count)
        for name, count in IWSLT16.items()
    ),
    *((*two(f"wmt-plain/{name}.*.gz", "de en"), count) for name, count in NEWS.items()),
    (*two("iwslt15-stanford/train.10k.*", "en vi"), 10_000),
    (*two("iwslt15-wit3/IWSLT15.TED.dev2010.en-vi.*.xml", "en vi"), 768),
    (*two("iwslt15-wit3/IWSLT15.TED.tst2013.en-vi.*.xml", "en vi"), 1268),
    (*two("iwslt17/IWSLT17.TED.dev2010.en-fr.*.xml", "en fr"), 890),
    (*two("iwslt17/IWSLT17.TED.tst2015.en-fr.*.xml", "en fr"), 1210),
    (*two("iwslt17/train.tags.fr-en.*", "fr en"), 9),
    (["en", "de"], SGML, 3003),
    (*one("opus/en-es.tmx", "en es"), 6690),
    (*one("opus/en-fr.txt.zip", "en fr"), 98),
    (*one("manythings/vie-eng.zip", "en vi", columns=["en", "vi"]), 9428),
    (*one("manythings/fra-eng.zip", "fr en", columns=["en", "fr"]), 167_130),
]


def located(entry, real_data):
    return {
        key: value if key == "columns" else str(real_data / "samples" / value)
        for key, value in entry.items()
    }


@pytest.mark.parametrize(
    "languages, entry, count", CLEAN, ids=[next(iter(case[1].values())) for case in CLEAN]
)
def test_counts_and_alignment(prepare, real_data, languages, entry, count):
    result = prepare(located(entry, real_data), languages=languages, clean=False)
    assert (result.read, len(result.train), result.warnings) == (count, count, [])
    lengths = result.train.select(pl.col("source", "target").str.len_chars())
    assert lengths.select(pl.corr("source", "target")).item() > 0.8
    assert not result.train["source"].str.contains(r"&apos;\w|</?seg|\r").any()


@pytest.mark.parametrize("name, count", [("tst2016", 1159), ("tst2017", 1455)])
def test_sides_in_two_archives(prepare, real_data, name, count):
    directions = {"fr": "fr-en", "en": "en-fr"}
    entry = {
        code: f"{pair}/IWSLT17.TED.{name}.{pair}.{code}.xml" for code, pair in directions.items()
    }
    archives = {
        code: str(real_data / f"samples/iwslt17/{pair}.tgz") for code, pair in directions.items()
    }
    result = prepare({**entry, "archive": archives}, clean=False)
    assert (len(result.train), result.warnings) == (count, [])


def test_sgml_gives_the_published_plain_text(prepare, real_data):
    sets = [SGML, two("wmt-plain/newstest2014-deen.*.gz", "en de")[1]]
    from_sgml, plain = (
        prepare(located(entry, real_data), languages=["en", "de"]).pairs for entry in sets
    )
    assert from_sgml == plain


@pytest.mark.parametrize("group", ["iwslt16", "wmt-plain"])
def test_default_cleaning_spares_clean_data(prepare, real_data, group):
    cases = [case for case in CLEAN if next(iter(case[1].values())).startswith(group)]
    result = prepare([located(entry, real_data) for _, entry, _ in cases], languages=cases[0][0])
    assert len(result.rejected.filter(pl.col("reason") != "duplicate")) <= 0.002 * result.read


def test_a_web_crawl_is_reported_as_partly_out_of_step(prepare, real_data):
    result = prepare(
        located(two("wmt-noisy/train.10k.*", "en de")[1], real_data), languages=["en", "de"]
    )
    assert result.read == 10_000
    assert "out of step" in result.warnings[0]

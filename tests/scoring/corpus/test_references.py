import json

import pytest
import sacrebleu
from pydantic import ValidationError

from gradatim.scoring.errors import InputError
from gradatim.train.evaluation.metrics import Bleu, Chrf

TRAIN = [("Il neige.", "It is snowing."), ("Je suis parti tôt.", "I set off early!")]
SOURCES = ["Je pars de bonne heure.", "La porte grince."]
FIRST = ["I leave early.", "The door creaks."]
SECOND = ["I set off  early.", "The door is squeaking."]


def segments(texts):
    return "".join(f'<seg id="{number}">{text}</seg>\n' for number, text in enumerate(texts))


@pytest.fixture
def entries(write):
    source, first, second = (
        write(f"t{number}.txt", "\n".join(texts))
        for number, texts in enumerate((SOURCES, FIRST, SECOND))
    )
    rows = list(zip(SOURCES, FIRST, SECOND, strict=True))
    references = "".join(f'<ref lang="en">{segments(each)}</ref>' for each in (FIRST, SECOND))
    wmt = (
        f'<dataset><doc><src lang="fr">{segments(SOURCES)}</src>{references}'
        f'<hyp lang="en">{segments(SOURCES)}</hyp></doc></dataset>'
    )
    documents = [f'<doc docid="a">{segments(each)}</doc>' for each in (SOURCES, FIRST, SECOND)]
    return {
        "list": {"fr": source, "en": [first, second]},
        "entries": [{"fr": source, "en": first}, {"fr": source, "en": second}],
        "tabs": {"fr": source, "en": write("tabs.en", "".join(f"{a}\t{b}\n" for _, a, b in rows))},
        "rows": write("t.tsv", "fr\ten\n" + "".join(f"{a}\t{b}\n{a}\t{c}\n" for a, b, c in rows)),
        "wmt": write("t.xml", wmt),
        "json": write("t.json", json.dumps([{"fr": row[0], "en": row[1:]} for row in rows])),
        "sgml": {
            "fr": write("fr.sgm", f"<srcset>{documents[0]}</srcset>"),
            "en": write("en.sgm", f"<refset>{documents[1]}{documents[2]}</refset>"),
        },
    }


@pytest.mark.parametrize("form", ["list", "entries", "tabs", "rows", "wmt", "json", "sgml"])
def test_references_are_kept_apart_and_out_of_train(prepare, aligned, entries, form):
    result = prepare(aligned(TRAIN), test=entries[form])
    assert result.test.select("source", "target", "other_references").rows() == [
        (SOURCES[0], FIRST[0], ["I set off early."]),
        (SOURCES[1], FIRST[1], [SECOND[1]]),
    ]
    assert result.reasons == [(2, "overlap")]
    assert result.dev.columns == result.train.columns == result.test.columns[:-1]


def test_a_blank_reference_is_none(prepare, aligned, write):
    references = [write("one.en", "Yes\nNo\n"), write("two.en", "Aye\n\n")]
    result = prepare(aligned(TRAIN), test={"fr": write("t.fr", "Oui\n\n"), "en": references})
    assert result.test.select("target", "other_references").rows() == [("Yes", ["Aye"]), ("No", [])]


def test_columns_in_a_plain_file_stop_unless_they_are_references(prepare, aligned, entries):
    with pytest.raises(InputError, match="most lines hold a tab"):
        prepare(entries["tabs"])
    numbered = aligned([(SOURCES[n], f"{n}\t{FIRST[n]}") for n in range(2)], "numbered")
    with pytest.raises(InputError, match="most lines hold a tab"):
        prepare(aligned(TRAIN), test=numbered)


def test_only_a_held_out_target_may_have_several_files(prepare, aligned, entries):
    with pytest.raises(ValidationError, match="belong in dev or test"):
        prepare(entries["list"])
    with pytest.raises(ValidationError, match="only the target"):
        prepare(aligned(TRAIN), test=entries["list"], languages=["en", "fr"])


def test_metrics_use_every_reference():
    hypotheses = ["I set off early .", "The door creaks loudly."]
    streams, others = [FIRST, [SECOND[0], None]], [[SECOND[0]], []]
    metric = Bleu(FIRST, "en", other_references=others)
    assert metric.score(hypotheses) == sacrebleu.corpus_bleu(hypotheses, streams).score
    assert metric.score(hypotheses) > Bleu(FIRST, "en").score(hypotheses)
    assert metric.by_sentence(hypotheses)[0]["bleu"] == pytest.approx(100)
    assert Chrf(FIRST, others).score(hypotheses) == sacrebleu.corpus_chrf(hypotheses, streams).score

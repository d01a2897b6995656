import gzip
import json
import random
import signal
import subprocess
import sys

import pytest
import sacrebleu

from gradatim.workflow.cli.main import main


@pytest.fixture
def references(demo_pairs):
    return list(dict.fromkeys(target for _, target in demo_pairs))[:200]


def spoiled(lines, share, seed):
    draws = random.Random(seed)
    return [" ".join("x" if draws.random() < share else w for w in line.split()) for line in lines]


@pytest.fixture
def compare(write, tmp_path, monkeypatch):
    """Runs the command on lists of lines, or on bytes, and returns its JSON and its page."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*options, **files):
        arguments = ["gradatim", "compare", "-o", str(tmp_path / "cmp.html")]
        for flag, texts in files.items():
            arguments += [f"--{flag}", *["own"] * (flag == "metric")]
            for number, text in enumerate(texts):
                content = text if isinstance(text, bytes) else "".join(f"{x}\n" for x in text)
                arguments.append(write(f"{flag}{number}.txt", content))
        monkeypatch.setattr(sys, "argv", [*arguments, *options])
        main()
        page = (tmp_path / "cmp.html").read_text(encoding="utf-8")
        return json.loads((tmp_path / "cmp.json").read_bytes()), page

    return run


def test_a_verdict_with_sacrebleus_scores(compare, references):
    both = [references, spoiled(references, 0.1, 9)]
    baseline, candidate = ([spoiled(references, s, n + s) for n in range(3)] for s in (0.4, 0.2))
    report, page = compare(reference=both, baseline=baseline, candidate=candidate)
    assert report["verdict"]["outcome"] == "better" and "The candidate is better" in page
    for name, metric in {"BLEU": sacrebleu.BLEU(), "chrF++": sacrebleu.CHRF(word_order=2)}.items():
        ours = report["tests"]["test"]["metrics"][name]
        assert ours["scores"]["candidate"] == [
            metric.corpus_score(x, both).score for x in candidate
        ]
        assert ours["signature"] == str(metric.get_signature()) and ours["signature"] in page


def test_one_file_a_side_says_what_it_counts(compare, references):
    systems = {
        "baseline": [spoiled(references, 0.2, 1)],
        "candidate": [spoiled(references, 0.4, 2)],
    }
    report, page = compare(reference=[references], **systems)
    assert (report["verdict"]["outcome"], report["verdict"]["seed_error"]) == ("worse", None)
    assert "only the test set’s luck is counted" in page


def test_an_undecided_verdict_and_a_later_look(compare, references):
    runs = [spoiled(references, 0.2, seed) for seed in range(5)]
    files = {"reference": [references], "baseline": runs[:4], "candidate": runs[1:]}
    first, page = compare(**files)
    assert first["verdict"]["outcome"] == "no detectable difference"
    assert "This rules out a gain of more than" in page and 'id="more-seeds"' in page
    later, page = compare("--first-look", "2", "--worthwhile-gain", "30", **files)
    assert later["verdict"]["largest_gain"] > first["verdict"]["interval"][1]
    assert "<h1>No gain larger than" in page and "after a first look at 2" in page


def test_sources_documents_and_an_own_metric(compare, references):
    files = {"reference": [references], "baseline": [references], "candidate": [references]}
    markup = "<b>{{ 7 * 7 }}</b>"
    report, page = compare(source=[[f"{markup}{n // 2}" for n in range(200)]], **files)
    assert (
        report["tests"]["test"]["groups"] == 100 and "&lt;b&gt;{{ 7" in page and markup not in page
    )
    documents = [[n // 20 for n in range(200)]]
    scores = [[0.5] * 200, [0.2, 0.3] * 100]
    report, _ = compare("--lower-is-better", "own", documents=documents, metric=scores, **files)
    test = report["tests"]["test"]
    assert (test["groups"], test["resampled"]) == (10, "documents")
    own = test["metrics"]["own"]["verdict"]
    assert (own["outcome"], own["difference"]) == ("better", pytest.approx(-0.25))
    _, page = compare(documents=[[n // 100 for n in range(200)]], **files)
    assert "too few documents" in page


def test_no_verdict_from_a_degenerate_test_set_or_runs_that_learned_nothing(compare, references):
    for lines, baseline, candidate, reason in (
        (references[:1] * 200, ["x"] * 200, references[:1] * 200, "count as 1."),
        (references[:5], ["x"] * 5, references[:5], "has 5 sentences."),
        (references, [""] * 200, references[:1] * 200, "No run has learned"),
        (references, ["the"] * 200, references[1:] + references[:1], "No run has learned"),
    ):
        report, page = compare(reference=[lines], baseline=[baseline], candidate=[candidate])
        assert (report["verdict"]["outcome"], report["verdict"]["interval"]) == ("no verdict", None)
        assert reason in page
    report, page = compare(reference=[references], baseline=[[""] * 200], candidate=[references])
    assert report["verdict"]["outcome"] == "better" and "1 of 1 runs learned nothing" in page


def test_accents_in_another_unicode_form_are_named(compare, references):
    joined, apart = (
        [f"{word} {line}" for line in references] for word in ("caf\xe9", "cafe\u0301")
    )
    _, page = compare(reference=[joined], baseline=[references], candidate=[apart])
    assert "candidate: its accents" in page and "baseline: its accents" not in page


def test_files_as_users_save_them_give_the_same_result(compare, references):
    lines = ["café « crème »", *spoiled(references[1:-1], 0.2, 1), ""]
    files = {"reference": [["café « crème »", *references[1:]]], "candidate": [references]}
    text = "".join(f"{line}\n" for line in lines)
    expected = compare(baseline=[lines], **files)[0]["verdict"]
    for saved in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.encode("cp1252"),
        gzip.compress(f"{text}\n\n".encode()),
    ):
        assert compare(baseline=[saved], **files)[0]["verdict"] == expected


@pytest.mark.parametrize(
    "options, files, message",
    [
        ([], {"baseline": [["a"]]}, "baseline0.txt has 1 lines, but the test set has 2"),
        ([], {"baseline": [["a", "b", "c"]]}, "baseline0.txt has 3 lines"),
        ([], {"baseline": [b""]}, "is empty"),
        ([], {"baseline": [["a", "b"]] * 2}, "--baseline has 2 files and --candidate has 1"),
        ([], {"reference": [["<refset>", "<seg>a</seg>"]]}, "XML or SGML"),
        ([], {"metric": [[1, 2]]}, "needs 2 files"),
        ([], {"metric": [[1, 2], [1, "nan"]]}, "line 2, must be one number"),
        (["--first-look", "2"], {}, "from 1 to 1"),
        (["--language", "nonsense"], {}, "not a language code"),
        (["-o", "cmp.json"], {}, "name the page"),
    ],
)
def test_bad_input_is_named(compare, options, files, message):
    good = dict.fromkeys(["reference", "baseline", "candidate"], (["a", "b"],))
    with pytest.raises(SystemExit, match=message):
        compare(*options, **good | files)


def test_it_loads_no_heavy_library():
    code = "import sys, gradatim.workflow.cli.compare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "pyarrow", "scipy", "torch", "pydantic", "snakemake"} & set(loaded)

import io
import os
import shutil
import subprocess

import numpy as np
import pytest
import yaml

from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.errors import InputError
from gradatim.scoring.exports.aligned import write_aligned_scores
from gradatim.scoring.exports.opustrainer import write_opustrainer
from gradatim.scoring.exports.paced import stream_paced
from gradatim.scoring.exports.sorted_text import write_sorted_text, write_sorted_tsv
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.scorers.length import Length
from gradatim.scoring.scorers.running import score

PAIRS = 20_000


def scored(folder):
    train, raw, scores = (folder / f"{name}.parquet" for name in ("train", "raw", "scores"))
    score(Length(), Pairs(train, folder / "fitted", folder / "parts"), raw)
    rank_scores(train, raw, scores)
    return train, raw, scores


def test_score_files_line_up_with_each_input(prepare, aligned, write, tmp_path, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.exports.aligned.BLOCK_ROWS", 2)
    units = "".join(
        f'<tu><tuv xml:lang="fr"><seg>{text}</seg></tuv><tuv xml:lang="en"><seg>{text}s</seg></tuv></tu>'
        for text in ("a b c d", "a b c d e")
    )
    train = [
        aligned([("un deux", "one two"), ("", "lost"), ("un deux", "one two"), ("un", "one")]),
        write("my [1].csv", 'Title\nfr,en\n\n"x\ny z",w\nodd\nnul,void\n'),
        write("a.tmx", f"<tmx><body>\n\n{units}</body></tmx>"),
    ]
    data = prepare(train, test=aligned([("NUL", "nil")], "test")).folder
    write_aligned_scores(data, scored(data)[2], tmp_path / "out")
    found = {path.name: path.read_text().splitlines() for path in (tmp_path / "out").iterdir()}
    none = "nan\tnan\t"
    assert found == {
        "1-corpus.fr.tsv": [
            "2.0\t0.4\ttrain",
            none + "empty",
            none + "duplicate",
            "1.0\t0.2\ttrain",
        ],
        "2-my_1_.csv.tsv": [
            *[none + "no_pair"] * 3,
            "3.0\t0.6\ttrain",
            *(none + status for status in ("no_pair", "malformed", "overlap")),
        ],
        "3-a.tmx.tsv": ["4.0\t0.8\ttrain", "5.0\t1.0\ttrain"],
    }


def test_sorted_text_is_as_written(prepare, aligned, tmp_path, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.exports.sorted_text.BUCKET_PAIRS", 2)
    pairs = [('"a" b\tc', "x, y"), ("", "null"), ("\\ a", "")]
    train, raw, _ = scored(prepare(aligned(pairs), clean=False).folder)
    write_sorted_tsv(train, raw, tmp_path / "tsv")
    write_sorted_text(train, raw, tmp_path / "fr", tmp_path / "en")
    assert (tmp_path / "tsv").read_text() == '\tnull\n\\ a\t\n"a" b c\tx, y\n'
    assert (tmp_path / "en").read_text() == "null\n\nx, y\n"


@pytest.fixture
def ranks(write, tmp_path):
    """A sorted file whose sources are their own ranks."""
    write("sorted.tsv", "".join(f"{rank}\té\n" for rank in range(1, PAIRS + 1)))
    return tmp_path / "sorted.tsv"


def percentiles(text):
    return np.array([int(line.split()[0]) for line in text.splitlines()]) / PAIRS


def streamed(path, **options):
    stream, usual = io.BytesIO(), {"pacing": "sqrt", "initial": 0.01, "ramp": 0.5, "seed": 1}
    stream_paced(path, stream, **{**usual, "epochs": 2, **options})
    return stream.getvalue()


def test_a_stream_follows_the_pacing_and_resumes(ranks, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.exports.lines.SCANNED_BYTES", 1000)
    text = streamed(ranks)
    served = percentiles(text)
    competence = np.sqrt(np.arange(2 * PAIRS) / (PAIRS / 2) * 0.9999 + 0.0001).clip(max=1)
    assert len(served) == 2 * PAIRS and (served <= competence + 1e-9).all()
    shares = (served / competence).reshape(20, -1).mean(1)
    assert shares == pytest.approx([0.5] * 20, abs=0.03)
    assert streamed(ranks, skip=12_345).splitlines() == text.splitlines()[12_345:]
    with monkeypatch.context() as patch:
        patch.setattr("gradatim.scoring.exports.lines.MOST_MAPPED_BYTES", 0)
        assert streamed(ranks, skip=15).splitlines() == text.splitlines()[15:]
    plain = percentiles(streamed(ranks, initial=1, epochs=1))
    assert len(set(plain)) == PAIRS


@pytest.mark.parametrize("content", [b"", b"a\tb\nc\t"])
def test_a_cut_file_is_not_streamed(tmp_path, content):
    (tmp_path / "a.tsv").write_bytes(content)
    with pytest.raises(InputError, match="may be cut short"):
        streamed(tmp_path / "a.tsv")


@pytest.fixture
def bins(ranks, tmp_path):
    write_opustrainer(ranks, tmp_path / "bins", "linear", 0.01, ramp=2, seed=1, bins=4)
    return tmp_path / "bins"


def test_bins_hold_each_pair_once_and_timers_only_admitted_ones(ranks, bins):
    assert b"".join(map(type(bins).read_bytes, sorted(bins.glob("bin-*")))) == ranks.read_bytes()
    timers = [percentiles((bins / f"timer-{number}.tsv").read_text()) for number in (1, 2, 3)]
    assert [timer.max() for timer in timers] == pytest.approx([0.25, 0.5, 0.75], abs=0.01)
    # Competence reaches 3/8 after 14,748 lines, and takes 10,101 more for each later bin.
    assert list(map(len, timers)) == [round(14_748 / 11), round(10_101 / 21), round(10_101 / 31)]


@pytest.mark.parametrize("pacing, stages", [("keep-60", 1), ("linear-to-60", 4)])
def test_bins_leave_out_what_the_pacing_never_admits(ranks, tmp_path, pacing, stages):
    write_opustrainer(ranks, tmp_path / "bins", pacing, 0.01, ramp=2, seed=1, bins=4)
    served = percentiles("".join(map(type(ranks).read_text, tmp_path.glob("bins/bin-*"))))
    assert (len(served), served.max()) == (0.6 * PAIRS, pytest.approx(0.6, abs=1e-4))
    assert len(list(tmp_path.glob("bins/timer-*"))) == stages - 1


def test_opustrainer_itself_admits_the_bins_on_time(bins):
    program = os.environ.get("OPUSTRAINER") or shutil.which("opustrainer-train")
    if not program:
        pytest.skip("no OpusTrainer: set OPUSTRAINER to its opustrainer-train")
    command = [program, "-d", "-j1", "-c", bins / "stages.yml", "head", "-n", "50000"]
    served = percentiles(subprocess.run(command, stdout=subprocess.PIPE, timeout=100).stdout)
    firsts = [(served > share).argmax() for share in (0.25, 0.5, 0.75)]
    assert firsts == pytest.approx([14_748, 24_849, 34_950], rel=0.03)
    assert [served[:14_000].mean(), served[37_000:].mean()] == pytest.approx([0.125, 0.5], abs=0.01)


def test_an_epoch_of_a_filter_holds_each_kept_pair_once(ranks):
    lines = streamed(ranks, pacing="keep-70", epochs=1).splitlines()
    assert sorted(lines) == sorted(ranks.read_bytes().splitlines()[:14_000])


@pytest.fixture
def band(write, tmp_path):
    """The hardest half, then the second quarter, then the easiest quarter."""
    windows = "[(0.5, 1), (0.25, 0.5), (0, 0.25)]"
    write("own.py", f"def band(update, steps): return {windows}[min(2, 2 * update // steps)]")
    return f"{tmp_path}/own.py:band"


def test_a_stream_shrinks_steps_or_follows_a_function(ranks, band):
    def spans(pacing):
        served = percentiles(streamed(ranks, pacing=pacing, ramp=1)).reshape(4, -1)
        return pytest.approx([*served.min(1), *served.max(1)], abs=0.04)

    assert spans("shrink-to-4") == [0, 0, 0, 0, 1, 0.2, 0.04, 0.04]
    assert spans("steps-3") == [0, 0, 0, 0, 1 / 3, 2 / 3, 1, 1]
    assert spans(band) == [0.5, 0.25, 0, 0, 1, 0.5, 0.25, 0.25]


@pytest.mark.parametrize(
    "pacing, bins, ends",
    [
        ("steps-3", [[1], [1, 2], [1, 2, 3]], [10_000, 20_000]),
        ("band", [[3, 4], [2], [1]], [10_000, 20_000]),
        # A bin goes when 0.2 ** (line / 20,000) passes its middle: 0.9, 0.7, 0.5 and 0.3.
        (
            "shrink-to-20",
            [[1, 2, 3, 4, 5], [1, 2, 3, 4], [1, 2, 3], [1, 2], [1]],
            [1309, 4432, 8614, 14_961],
        ),
    ],
)
def test_stages_mix_the_bins_in_the_window(ranks, band, tmp_path, pacing, bins, ends):
    folder = tmp_path / "bins"
    write_opustrainer(ranks, folder, pacing.replace("band", band), 0.01, ramp=1, seed=1, bins=4)
    config = yaml.safe_load((folder / "stages.yml").read_text())
    mixes = [[line.split()[0] for line in config[stage][:-1]] for stage in config["stages"]]
    assert [[int(name[4:]) for name in mix if "bin" in name] for mix in mixes] == bins
    lengths = []
    for *mixed, timer in mixes[:-1]:
        drawn = (folder / f"{timer}.tsv").read_text().splitlines()
        held = "".join((folder / f"{name}.tsv").read_text() for name in mixed)
        assert set(drawn) <= set(held.splitlines())
        lengths.append(len(drawn) * (1 + 10 * len(mixed)))
    assert np.cumsum(lengths) == pytest.approx(ends, abs=60)

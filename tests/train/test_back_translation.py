import polars as pl
import pytest

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.train.decoding.translate import Translator
from gradatim.train.engine.run import train_run
from gradatim.workflow import back_translation


def test_an_interrupted_job_translates_only_what_is_left(
    tmp_path, shards, brief, demo_pairs, monkeypatch
):
    run = tmp_path / "runs/recipe/baseline/seed-1"
    train_run(shards, run, brief, Pacing(), 1)
    english = sorted({target for _, target in demo_pairs})[:30]
    (tmp_path / "mono.txt").write_text("\n".join(english), encoding="utf-8")
    monkeypatch.setattr(back_translation, "BLOCK_SENTENCES", 10)
    asked, output = [], tmp_path / "out.parquet"

    def translate(_, sentences, beam):
        asked.append(sentences[0])
        if len(asked) == 3:
            raise KeyboardInterrupt
        return [f"{beam} {sentence}" for sentence in sentences]

    def job(beam):
        texts, parts = {"mono.txt": tmp_path / "mono.txt"}, tmp_path / "parts"
        back_translation.back_translate(run / "model.pt", texts, "en", beam, parts, output)
        return pl.read_parquet(output, glob=False)["source"].to_list()

    monkeypatch.setattr(Translator, "translate", translate)
    with pytest.raises(KeyboardInterrupt):
        job(2)
    assert job(2) == [f"2 {sentence}" for sentence in english]
    assert asked[3:] == [english[20]]

"""The two embedding scorers, on tiny random models, against sentence-transformers itself."""

import json
from math import sqrt

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.piece_matching import PieceMatcher
from gradatim.scoring.models.pretrained.int8 import has_int8
from gradatim.scoring.models.pretrained.sentence_encoder import SentenceEncoder
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.embedding import Embedding
from gradatim.scoring.scorers.embedding import scoring as embedding_scoring
from gradatim.scoring.scorers.embedding_fast import EmbeddingFast
from gradatim.scoring.scorers.embedding_fast import scoring as fast_scoring
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.storage.tables import WHOLE, stored_metadata, write_table

PAIRS = {
    "source": ["le chat dort", "le chien", "un chat et un chien", "le chien", "chat 12", "un chat"],
    "target": ["the cat sleeps", "the dog", "a cat", "a dog sleeps", "cat 13", "the cat and a dog"],
}
WORDS = sorted({word for side in PAIRS.values() for text in side for word in text.split()})
LONGEST = 10
BOTH = pytest.mark.parametrize("kind", [Embedding, EmbeddingFast])


def save_encoder(folder, pooling="cls", architecture="bert", dense=True, **options):
    torch.manual_seed(1)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = transformers.BertTokenizer({piece: number for number, piece in enumerate(pieces)})
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(pieces), intermediate_size=32, initializer_range=0.3, **sizes
    )
    tokenizer.save_pretrained(folder / "plain")
    transformers.AutoModel.from_config(config).save_pretrained(folder / "plain")
    steps = [modules.Transformer(str(folder / "plain"), max_seq_length=LONGEST)]
    steps.append(modules.Pooling(32, pooling))
    if dense:
        steps += [modules.Dense(steps[1].get_embedding_dimension(), 16), modules.Normalize()]
    SentenceTransformer(modules=steps, device="cpu", **options).save(
        str(folder / "model"), create_model_card=False
    )
    return str(folder / "model")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setitem(embedding_scoring.PART_PAIRS, "cpu", 2)
    monkeypatch.setattr(fast_scoring, "PART_PAIRS", 2)
    monkeypatch.setattr(fast_scoring, "PART_PIECES", 4)


def exact(kind, model, **settings):
    return kind(model=model, precision="float32", device="cpu", **settings)


def their_vectors(model, sentences):
    return SentenceTransformer(model, device="cpu").encode(sentences, normalize_embeddings=True)


def their_distances(model):
    source, target = (their_vectors(model, side) for side in PAIRS.values())
    return 1 - (source * target).sum(1)


def difficulties(scores):
    return scores["difficulty"].to_numpy()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pooling": "mean", "dense": False},
        {"pooling": ("max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")},
        {"architecture": "distilbert"},
        {"architecture": "mpnet", "pooling": "mean"},
        {"prompts": {"same": "a dog "}, "default_prompt_name": "same"},
    ],
    ids=str,
)
def test_distances_are_those_of_sentence_transformers(score, tmp_path, options):
    model = save_encoder(tmp_path, **options)
    found = difficulties(score(exact(Embedding, model), **PAIRS))
    assert found == pytest.approx(their_distances(model), abs=1e-5)
    assert found.std() > 0.005


def test_the_older_layout_of_settings_is_read(score, tmp_path):
    model = save_encoder(tmp_path, pooling="mean", dense=False)
    flags = {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}
    flags["word_embedding_dimension"] = 32
    (tmp_path / "model/1_Pooling/config.json").write_text(json.dumps(flags))
    found = difficulties(score(exact(Embedding, model), **PAIRS))
    assert found == pytest.approx(their_distances(model), abs=1e-5)


@pytest.mark.skipif(not has_int8(), reason="needs an x86 CPU")
def test_int8_is_close_to_float32(score, model, tmp_path):
    found = difficulties(score(Embedding(model=model, device="cpu", precision="int8"), **PAIRS))
    assert stored_metadata(tmp_path / "out.parquet")["scorer"]["precision"] == "int8"
    assert 1e-5 < np.abs(found - their_distances(model)).max() < 0.05


def test_an_over_long_sentence_is_the_mean_of_its_windows(model):
    start, end = "le chat dort le chien un chat et", "the dog"
    windows = their_vectors(model, [start, end])
    expected = LONGEST * windows[0] + 4 * windows[1]
    found = exact(Embedding, model).encoder.sentence_vectors([f"{start} {end}"])[0]
    assert found == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


@BOTH
def test_odd_pairs_get_finite_scores(score, model, kind):
    source = ["", " ", "chat " * 100_000, "[SEP]", "ᚠᚢ"]
    scores = score(exact(kind, model), source=source, target=["", "cat", "cat " * 9000, "!", "ᚦ"])
    assert len(scores) == 5 and scores["difficulty"].is_finite().all()


@BOTH
def test_shards_and_parts_change_no_score(score, model, kind, request):
    whole = difficulties(score(exact(kind, model), **PAIRS))
    request.getfixturevalue("small_parts")
    assert difficulties(score(exact(kind, model), 2, **PAIRS)) == pytest.approx(whole, abs=1e-5)


@pytest.mark.parametrize(
    "kind, step, calls", [(Embedding, "sentence_vectors", 3), (EmbeddingFast, "piece_vectors", 4)]
)
def test_an_interrupted_job_repeats_no_stored_work(
    score, model, small_parts, monkeypatch, kind, step, calls
):
    expected = difficulties(score(exact(kind, model), **PAIRS))
    real, seen = getattr(SentenceEncoder, step), []

    def failing_once(self, inputs):
        seen.append(inputs)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return real(self, inputs)

    monkeypatch.setattr(SentenceEncoder, step, failing_once)
    with pytest.raises(KeyboardInterrupt):
        score(exact(kind, model), **PAIRS)
    assert difficulties(score(exact(kind, model), **PAIRS)) == pytest.approx(expected)
    assert len(seen) == calls + 1


@BOTH
def test_a_fitted_scorer_scores_another_table(score, model, tmp_path, kind):
    expected = difficulties(score(exact(kind, model), **PAIRS))
    table = pl.DataFrame(PAIRS).with_row_index("id")
    write_table(table[1], tmp_path / "old.parquet")
    write_table(table, tmp_path / "new.parquet")
    running.fit(exact(kind, model), Pairs(tmp_path / "old.parquet", tmp_path / "f", tmp_path / "p"))
    new = Pairs(tmp_path / "new.parquet", tmp_path / "f", tmp_path / "other")
    found = pl.concat(block.scores for block in exact(kind, model).scores(new, WHOLE))
    assert difficulties(found) == pytest.approx(expected, abs=1e-5)


@BOTH
def test_batches_shrink_when_memory_runs_out(score, model, cramp, kind):
    expected = difficulties(score(exact(kind, model), **PAIRS))
    refused = cramp(transformers.BertModel, 2)
    assert difficulties(score(exact(kind, model), **PAIRS)) == pytest.approx(expected, abs=1e-5)
    assert refused


def test_stored_vectors_outlive_the_job_and_another_corpus(score, model, small_parts, tmp_path):
    scorer = exact(Embedding, model, vectors=str(tmp_path / "vectors"))
    assert difficulties(score(scorer, 2, **PAIRS)) == pytest.approx(
        their_distances(model), abs=1e-5
    )
    folder = stored_metadata(tmp_path / "out.parquet")["scorer"]["vectors"]
    other = score(scorer, source=["le chat"], target=["le chat"])
    assert difficulties(other) == pytest.approx([0], abs=1e-5)
    stored = pl.read_parquet(f"{folder}/*.parquet")
    assert stored["id"].to_list() == list(range(6))
    for side, sentences in PAIRS.items():
        expected = their_vectors(model, sentences)
        assert stored[f"{side}_vector"].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_a_folder_for_vectors_that_cannot_be_made_is_refused(score, model, write):
    with pytest.raises(InputError, match="`vectors`: cannot make the folder"):
        score(exact(Embedding, model, vectors=str(write("taken", ""))), **PAIRS)


def test_a_change_to_any_module_counts_as_a_change_of_the_model(model):
    names = {"/".join(path.parts[-2:]) for path in Embedding(model=model).files()}
    assert {
        "model/model.safetensors",
        "1_Pooling/config.json",
        "2_Dense/model.safetensors",
    } <= names


@pytest.mark.parametrize(
    "name, old, new, message",
    [
        ("modules.json", '.Normalize"', '.LSTM"', "the modules Transformer, Pooling, Dense, LSTM"),
        ("modules.json", "[", "", "cannot load"),
        ("modules.json", '"path"', '"folder"', "cannot load"),
        ("1_Pooling/config.json", '"cls"', '"median"', "the pooling median"),
        ("2_Dense/config.json", "Tanh", "Softsign", "a Dense layer with"),
        ("config.json", '"num_hidden_layers": 2', '"num_hidden_layers": 3', "no trained layers"),
    ],
)
def test_a_model_that_cannot_be_reproduced_is_refused(score, tmp_path, name, old, new, message):
    model, path = save_encoder(tmp_path), tmp_path / "model" / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        score(exact(Embedding, model), **PAIRS)


def test_a_plain_transformer_is_refused(score, model):
    with pytest.raises(InputError, match=r"found no modules\.json"):
        score(exact(Embedding, model.removesuffix("model") + "plain"), **PAIRS)


def test_the_fast_scorer_compares_each_piece_as_a_sentence_of_its_own(score, model):
    chat, dog = their_vectors(model, ["chat", "dog"])
    scores = score(exact(EmbeddingFast, model, full_match=1), source=["ｃhat"], target=["dog"])
    assert difficulties(scores) == pytest.approx([(1 - chat @ dog) * 2 / (2 + 3)], abs=1e-5)


@pytest.mark.parametrize(
    "source, target, expected",
    [
        ("chat", "cats", 0),  # a cosine of 0.8 is a full match
        ("chat", "oiseaux", (1 - 0.6 / 0.75) * sqrt(7) / (sqrt(7) + 3)),
        ("chat", "cats dort", (2 * 0.05 + 2 * (1 + 0.05)) / (4 + 3)),  # the worse side counts
        ("chat dort", "dort chat", 0.1 * 4 / (4 + 3)),
        ("chat", "!", 2 / (2 + 3)),
        ("chat !", "chat", (2 * 0.05 + 0.05 * 1.05) / (2.05 + 3)),
        ("1999", "2000", 2 / (2 + 3)),  # although their vectors are equal
        ("1999", "١٩٩٩", 0),  # although theirs are not
        ("[UNK]", "[UNK]", 1 / (1 + 3)),
        ("", "chat", 1),
    ],
)
def test_matching_gives_the_distances_worked_out_by_hand(source, target, expected):
    east, north, up = np.eye(3)
    vectors = {"chat": east, "cats": [0.8, 0, 0.6], "oiseaux": [0.6, 0, 0.8], "dort": north}
    vectors |= {"!": up, "1999": up, "2000": up, "١٩٩٩": north, "[UNK]": east}
    matcher, names = PieceMatcher(len(vectors), 0.75), list(vectors)
    for number, (name, vector) in enumerate(vectors.items()):
        matcher.add([number], [None if name == "[UNK]" else name], np.float32([vector]))
    sides = ([names.index(word) for word in side.split()] for side in (source, target))
    assert matcher.distance(*sides) == pytest.approx(expected, abs=1e-6)

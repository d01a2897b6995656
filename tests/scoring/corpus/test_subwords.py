import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor

from gradatim.scoring.corpus.encode import Encoder, encode_pairs
from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.corpus.subwords import learn_subwords


def learned(folder, pairs, threads=1, **settings):
    train, model = folder / "train.parquet", folder / "subwords.model"
    table = pl.DataFrame(pairs, ["source", "target"], orient="row").with_row_index("id")
    table.with_columns(origin=pl.lit("a.tsv")).write_parquet(train)
    learn_subwords(train, model, SubwordSettings(**settings), threads)
    encode_pairs(train, [model], folder / "pieces.parquet", by_word=True)
    return SentencePieceProcessor(str(model)), pl.read_parquet(folder / "pieces.parquet")


def test_odd_text_survives_and_a_small_corpus_gets_a_smaller_vocabulary(tmp_path):
    pairs = [("Eh… ½ x² ﬁn", "<s> </s> <unk> <pad> [MASK] [SEP]"), ("Un chat.", "")]
    processor, pieces = learned(tmp_path, pairs)
    assert processor.get_piece_size() < 4096
    for pair, (_, *sides) in zip(pairs, pieces.rows(), strict=True):
        assert tuple(map(processor.decode, sides)) == pair
        assert all(piece > 3 for side in sides for piece in side), "no control symbol"
    assert processor.decode(processor.encode("never seen: 猫")) == "never seen: 猫"


def test_an_alphabet_larger_than_the_vocabulary(tmp_path):
    pairs = [("".join(chr(0x4E00 + n + k) for k in range(9)), "a cat") for n in range(900)]
    processor, pieces = learned(tmp_path, pairs, size=400)
    assert processor.get_piece_size() == 400
    assert processor.decode(pieces["source_ids"].to_list()) == [source for source, _ in pairs]


def test_pieces_depend_on_neither_threads_nor_file_order(tmp_path, demo_pairs):
    _, one = learned(tmp_path, demo_pairs, size=500, sample=1000)
    _, other = learned(tmp_path, demo_pairs[::-1], threads=2, size=500, sample=1000)
    assert one["source_ids"].equals(other["source_ids"].reverse())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("abé猫 ▁\u00a0.", max_size=14), min_size=1, max_size=4))
def test_encoding_word_by_word_gives_what_sentencepiece_gives(tmp_path, texts):
    if not (tmp_path / "subwords.model").exists():
        learned(tmp_path, [("ab aba é. béé", "ba bab a.")] * 3)
    encoder = Encoder([tmp_path / "subwords.model"], by_word=True)
    pairs = pl.DataFrame({"id": 0, "source": texts, "target": texts, "origin": "a"})
    expected = encoder.sides["source"].processor.encode(texts)
    assert encoder.encode(pairs)["source_ids"].to_list() == expected

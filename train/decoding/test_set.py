"""Translates and scores the test set, with the checkpoint that dev chose."""

import math
import sys
import time
from pathlib import Path
from typing import Any

import pyarrow as pa

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.curriculum.vocabulary import EOS
from gradatim.scoring.storage.arrow import write_arrow
from gradatim.scoring.storage.files import write_json, write_text
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.decoding.translate import Pieces, Translator
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.evaluation.metrics import Bleu, Chrf

# Attention is shown for the sentences nearest these lengths, in source pieces.
ATTENTION_LENGTHS, ATTENTION_MOST_PIECES = (8, 14), 20


def decode_test(
    model: Path,
    shards: Path,
    beam: int,
    hypotheses: Path,
    scores: Path,
    tokeniser: str | None = None,
) -> None:
    """Writes the translations and their scores, with each sentence's BLEU counts in a table beside them."""
    folder = ShardFolder(shards)
    test = folder.held_out("test")
    translator = Checkpoint.load(model).translator()
    started = time.perf_counter()
    found = translator.search(test.sources, beam)
    translations = [translator.text(parts) for parts in found]
    seconds = time.perf_counter() - started
    write_text(hypotheses, "".join(f"{line}\n" for line in translations))

    metric = Bleu(test.references, folder.target_language, tokeniser, test.other_references)
    bleu, chrf = metric.score(translations), Chrf(test.references, test.other_references)
    sentences = pa.Table.from_pylist(metric.by_sentence(translations))
    write_arrow(sentences, scores.with_suffix(".parquet"))
    sources, targets = translator.encode(test.sources, test.references)
    taught = teacher_force(translator.model, sources, targets, translator.hardware)
    outputs = [[piece for _, output in parts for piece in output] for parts in found]
    write_json(
        scores,
        {
            "test_bleu": bleu,
            "signature": metric.signature,
            "test_chrf": chrf.score(translations),
            "chrf_signature": chrf.signature,
            "test_loss": taught.loss(),
            "test_perplexity": math.exp(min(taught.loss(), 700)),
            "forced_accuracy": taught.accuracy(),
            "generated_accuracy": positional_accuracy(outputs, targets),
            "beam": beam,
            "tested_on": {"shards": folder.digest(), **folder.shared_digests()},
            "decode_seconds": seconds,
            "attention": _attention(translator, [parts[0] for parts in found if parts]),
        },
    )
    print(f"{model.parent}: test BLEU {bleu:.2f}", file=sys.stderr)


def translate_test(model: Path, sources: Path, beam: int, hypotheses: Path) -> None:
    """Translates a further test set, which has a source on each line."""
    lines = sources.read_text(encoding="utf-8").split("\n")[:-1]
    translations = Checkpoint.load(model).translator().translate(lines, beam)
    write_text(hypotheses, "".join(f"{line}\n" for line in translations))


def positional_accuracy(outputs: list[Pieces], references: Sentences) -> float:
    """The share of the references' pieces, EOS included, that the output has in the same place."""
    matches = 0
    for output, start, length in zip(outputs, references.starts, references.lengths, strict=True):
        reference = [*references.pieces[start : start + length].tolist(), EOS]
        matches += sum(a == b for a, b in zip([*output, EOS], reference, strict=False))
    return matches / int(references.lengths.sum() + len(references))


def _attention(translator: Translator, pairs: list[tuple[Pieces, Pieces]]) -> list[dict[str, Any]]:
    """Returns attention maps for sentences chosen by their source, so that all runs show the same ones."""
    chosen = {
        min(range(len(pairs)), key=lambda row: abs(len(pairs[row][0]) - length)): None
        for length in ATTENTION_LENGTHS
        if pairs
    }
    return [
        translator.attention(*(side[:ATTENTION_MOST_PIECES] for side in pairs[row]))
        for row in chosen
    ]

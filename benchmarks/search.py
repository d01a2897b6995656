"""Times beam search beside CTranslate2's, with the same weights, precision and threads.

The run must have `architecture: classic`, since CTranslate2 can express no other.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ctranslate2
import torch

from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.decoding.ctranslate2_export import export_ctranslate2
from gradatim.train.decoding.translate import LENGTH_FACTOR, LENGTH_SLACK
from gradatim.train.engine.checkpoints import MODEL, Checkpoint
from gradatim.train.evaluation.metrics import Bleu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("shards", type=Path, help="its test set is translated")
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--sentences", type=int)
    parser.add_argument("--batches", type=int, nargs="+", default=[32, 128], help="of the peer")
    given = parser.parse_args()
    shards, checkpoint = ShardFolder(given.shards), Checkpoint.load(given.run / MODEL)
    test = shards.held_out("test")
    sources = test.sources[: given.sentences]
    bleu = Bleu(test.references[: given.sentences], shards.target_language)
    ours = checkpoint.translator(Hardware.choose("cpu", "float32"))
    with TemporaryDirectory() as folder:
        export_ctranslate2(checkpoint, Path(folder))
        peer = ctranslate2.Translator(
            folder, compute_type="float32", inter_threads=torch.get_num_threads(), intra_threads=1
        )

    def theirs(batch: int) -> list[str]:
        pieces = ours.subwords.source.processor.encode(sources, out_type=str)
        found = peer.translate_batch(
            pieces,
            beam_size=given.beam,
            max_batch_size=batch,
            max_decoding_length=LENGTH_FACTOR * max(map(len, pieces)) + LENGTH_SLACK,
        )
        return [ours.subwords.target.processor.decode(each.hypotheses[0]) for each in found]

    searches: dict[str, Callable[[], list[str]]] = {
        "gradatim": partial(ours.translate, sources, given.beam),
        **{f"CTranslate2, batches of {each}": partial(theirs, each) for each in given.batches},
    }
    for name, search in searches.items():
        started, cpu = time.perf_counter(), time.process_time()
        translations = search()
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(
            f"{name}: {len(sources) / seconds:,.0f} sentences/s, {cpu:.1f} CPU seconds, "
            f"BLEU {bleu.score(translations):.2f}"
        )


if __name__ == "__main__":
    main()

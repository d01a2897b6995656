"""Trains eole and gradatim on the same shards, one after the other, and compares time, BLEU and speed.

eole's times are its own logged ones, without its start-up.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml

from benchmarks.common import timed
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.curriculum.vocabulary import EOS
from gradatim.scoring.hardware.selection import Hardware
from gradatim.scoring.storage.files import read_json
from gradatim.train.data.subwords import Subwords
from gradatim.train.engine.checkpoints import MODEL, Checkpoint
from gradatim.train.evaluation.metrics import Bleu
from gradatim.workflow.jobs.binding import KEEP_MEMORY

SHAPE = {"encoder_layers": 3, "decoder_layers": 2, "width": 192, "ffn_width": 512, "heads": 4}
# Enough for the same-shape model to give translations of a natural length.
SHAPE_STEPS = 300
EOLE_BATCHES = (64, 256)


class Bench:
    def __init__(self, shards: Path, folder: Path, part: str) -> None:
        self.shards, self.folder = ShardFolder(shards.absolute()), folder
        self.pieces = Subwords(*self.shards.subword_models()).source.processor
        self.held_out = self.shards.held_out(part)
        self.bleu = Bleu(self.held_out.references, self.shards.target_language)

    def run(self, *command: str | Path) -> str:
        timed(self.folder, "env", *KEEP_MEMORY, *command)
        return (self.folder / "output.log").read_text()

    def write_for_eole(self) -> None:
        names = np.array(self.pieces.id_to_piece(list(range(len(self.pieces)))), dtype=object)
        pairs = self.shards.pairs()
        order = np.random.default_rng(1).permutation(len(pairs.targets))
        texts = {"held.src": self.pieces.encode(self.held_out.sources, out_type=str)}
        for name, side in {"train.src": pairs.sources, "train.tgt": pairs.targets}.items():
            mixed = side.select(order)
            texts[name] = np.split(names[mixed.flat()], np.cumsum(mixed.lengths)[:-1])
        for name, lines in texts.items():
            (self.folder / name).write_text("".join(" ".join(line) + "\n" for line in lines))
        (self.folder / "vocab").write_text("".join(f"{name}\t1\n" for name in names[EOS + 1 :]))

    def train_eole(self, eole: Path, training: dict[str, Any], model: dict[str, Any]) -> float:
        """Gives its target tokens a second."""
        training = {
            "model_path": "model",
            "num_workers": 0,
            "bucket_size": 32768,
            "batch_type": "tokens",
            "normalization": "tokens",
            "batch_size": 1200,
            "optim": "adam",
            "adam_beta2": 0.98,
            "learning_rate": 0.0015,
            "decay_method": "cosine",
            "warmup_steps": 500,
            "max_grad_norm": 1,
            "label_smoothing": 0.1,
            "param_init_method": "xavier_uniform",
            **{key: [0.0] for key in ("dropout", "attention_dropout")},
            **dict.fromkeys(["save_checkpoint_steps", "valid_steps"], 10**6),
            "compute_dtype": self._eole_precision(),
            "self_attn_backend": "pytorch",
            **training,
        }
        model = {
            "architecture": "transformer",
            "hidden_size": SHAPE["width"],
            "transformer_ff": SHAPE["ffn_width"],
            "heads": SHAPE["heads"],
            **{side: {"layers": SHAPE[f"{side}_layers"]} for side in ("encoder", "decoder")},
            **dict.fromkeys(["share_embeddings", "share_decoder_embeddings"], True),
            **model,
        }
        if model.get("positions") == "Rotary":
            model["rope_config"] = {"rotary_theta": 100}
        positions = model.pop("positions", "SinusoidalInterleaved")
        model["embeddings"] = {
            "word_vec_size": model["hidden_size"],
            "position_encoding_type": positions,
        }
        config = {
            "src_vocab": "vocab",
            "share_vocab": True,
            "seed": 1,
            "report_every": training["train_steps"],
            "data": {"corpus": {"path_src": "train.src", "path_tgt": "train.tgt"}},
        }
        settings = yaml.safe_dump({**config, "training": training, "model": model})
        (self.folder / "eole.yaml").write_text(settings)
        log = self.run(eole, "train", "-config", "eole.yaml")
        rate, seconds = map(float, re.findall(r"/ *(\d+) tok/s; +(\d+) sec", log)[-1])
        bleu, _ = self.decode_eole(eole, beam=1, batch=EOLE_BATCHES[-1])
        print(
            f"eole: {seconds:.0f} s, {rate:,.0f} target tokens/s, greedy BLEU {bleu:.2f}",
            flush=True,
        )
        return rate

    def decode_eole(self, eole: Path, beam: int, batch: int) -> tuple[float, float]:
        """BLEU, and sentences a second. It is handed its sentences sorted by length."""
        lines = (self.folder / "held.src").read_text().splitlines(keepends=True)
        order = np.argsort([line.count(" ") for line in lines], kind="stable")
        (self.folder / "sorted.src").write_text("".join(lines[row] for row in order))
        options = {"beam_size": beam, "batch_size": batch, "compute_dtype": self._eole_precision()}
        files = {"model_path": "model", "src": "sorted.src", "output": "out", "report_time": True}
        (self.folder / "predict.yaml").write_text(yaml.safe_dump(options | files))
        log = self.run(eole, "predict", "-config", "predict.yaml")
        outputs = (self.folder / "out").read_text().splitlines()
        texts = [self.pieces.decode_pieces(outputs[row].split()) for row in np.argsort(order)]
        seconds = sum(map(float, re.findall(r"(?:Step 0 time|including all) \(s\): ([\d.]+)", log)))
        return self.bleu.score(texts), len(texts) / seconds

    def _eole_precision(self) -> str:
        return "bf16" if Hardware.choose("cpu", "auto").precision == "bf16" else "fp32"

    def train(self, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        options = json.dumps({"evaluations": 1, "device": "cpu", **settings})
        self.run(sys.executable, "-m", "gradatim.train", self.shards.path, name, "--train", options)
        return read_json(self.folder / name / "run.json")

    def decode(self, name: str, beam: int) -> tuple[float, float]:
        translator = Checkpoint.load(self.folder / name / MODEL).translator()
        started = time.perf_counter()
        texts = translator.translate(self.held_out.sources, beam)
        seconds = time.perf_counter() - started
        return self.bleu.score(texts), len(texts) / seconds

    def flops_a_token(self) -> float:
        """In the weight matrices of the shape, forward and backward, for each real target token."""
        pairs, width = self.shards.pairs(), SHAPE["width"]
        sources = (len(pairs.sources.pieces) + len(pairs)) / pairs.all_target_tokens()
        layer = 4 * width**2 + 2 * width * SHAPE["ffn_width"]
        across = SHAPE["decoder_layers"] * 2 * width**2
        source_side = SHAPE["encoder_layers"] * layer + across
        target_side = SHAPE["decoder_layers"] * layer + across + len(self.pieces) * width
        return float(6 * (sources * source_side + target_side))


def peak_flops() -> float:
    matrix, seconds = torch.randn(2048, 2048).to(Hardware.choose("cpu", "auto").dtype), []
    for _ in range(6):
        started = time.perf_counter()
        torch.mm(matrix, matrix)
        seconds.append(time.perf_counter() - started)
    return 2 * 2048**3 / min(seconds)


def compare_at_one_shape(bench: Bench, eole: Path, eole_rate: float) -> None:
    share = bench.flops_a_token() / (peak := peak_flops())
    print(f"matrix-multiply limit {peak / 1e9:.0f} GFLOP/s; eole uses {eole_rate * share:.0%}")
    softmaxes: dict[str, dict[str, Any]] = {
        "full": {"negatives": None, "steps": SHAPE_STEPS // 3},
        "sampled": {"steps": SHAPE_STEPS},
    }
    for name, settings in softmaxes.items():
        plain = {"gated": False, "bigrams": None, "batch_tokens": 1000}
        run = bench.train(name, {**SHAPE, **plain, **settings})
        rate = run["target_tokens"] / run["train_seconds"]
        used = f", {rate * share:.0%} of the limit" if name == "full" else ""
        print(f"same shape, {name} softmax: {rate:,.0f} tokens/s, {rate / eole_rate:.2f}x{used}")
    theirs = {batch: bench.decode_eole(eole, 5, batch)[1] for batch in EOLE_BATCHES}
    for batch, speed in theirs.items():
        print(f"beam 5, eole in batches of {batch}: {speed:,.0f} sentences/s")
    _, ours = bench.decode("sampled", beam=5)
    print(f"beam 5, same shape: {ours:,.0f} sentences/s, {ours / max(theirs.values()):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path, help="such as data/fren/shards/random")
    parser.add_argument("eole", type=Path, help="its command")
    parser.add_argument("--eole-training", type=json.loads, default={"train_steps": 3200})
    parser.add_argument("--eole-model", type=json.loads, default={})
    parser.add_argument("--train", type=json.loads, nargs="*", default=[{}], help="over `tiny`")
    parser.add_argument("--part", choices=["dev", "test"], default="test", help="dev, for tuning")
    parser.add_argument("--same-shape", action="store_true", help="also compare speeds")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        bench, eole = Bench(arguments.shards, Path(name), arguments.part), arguments.eole.absolute()
        bench.write_for_eole()
        rate = bench.train_eole(eole, arguments.eole_training, arguments.eole_model)
        for settings in arguments.train:
            run = bench.train("ours", settings)
            print(
                f"gradatim {settings}: {run['train_seconds']:.0f} s, "
                f"{run['target_tokens'] / run['train_seconds']:,.0f} target tokens/s, "
                f"greedy BLEU {bench.decode('ours', beam=1)[0]:.2f}",
                flush=True,
            )
        if arguments.same_shape:
            compare_at_one_shape(bench, eole, rate)


if __name__ == "__main__":
    main()

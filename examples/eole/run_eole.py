"""Trains eole on gradatim's ordered pairs and joint subwords, and translates with it."""

import subprocess
import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from sentencepiece import SentencePieceProcessor

DEVICE = {}  # for a GPU: {"world_size": 1, "gpu_ranks": [0]}
MODEL = {
    "architecture": "transformer",
    "layers": 2,
    "hidden_size": 128,
    "heads": 4,
    "transformer_ff": 512,
    "share_embeddings": True,
    "share_decoder_embeddings": True,
    "embeddings": {"word_vec_size": 128, "position_encoding_type": "SinusoidalInterleaved"},
}
TRAINING = {
    "optim": "adam",
    "adam_beta2": 0.98,
    "learning_rate": 0.002,
    "decay_method": "cosine",
    "max_grad_norm": 1,
    "label_smoothing": 0.1,
    "normalization": "tokens",
    "param_init_method": "xavier_uniform",
    "self_attn_backend": "pytorch",
}


def read_lines(path):
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def spelled(pieces, lines):
    return map(" ".join, pieces.encode(list(lines), out_type=str))


def eole(command, folder, config):
    Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
    program = Path(sys.executable).with_name("eole")
    subprocess.run([program, command, "-config", "config.yaml"], cwd=folder, check=True)


def train(pairs, subwords, seed, folder):
    pieces = SentencePieceProcessor(subwords)
    rows = (line.split("\t") for line in read_lines(pairs))
    updates = [list(some) for _, some in groupby(rows, key=lambda row: row[2])]
    # eole sorts and shuffles within buckets of a fixed size, so each update must be one bucket and
    # one batch. Copies of its last pair fill it up: eole drops a source that a batch already has.
    size, steps = max(map(len, updates)), len(updates)
    filled = [row for some in updates for row in some + some[-1:] * (size - len(some))]
    order = {"batch_type": "sents", "batch_size": size, "bucket_size": size, "num_workers": 0}

    Path(folder).mkdir()
    for column, name in enumerate(["train.src", "train.tgt"]):
        write_lines(Path(folder, name), spelled(pieces, (row[column] for row in filled)))
    words = (pieces.id_to_piece(n) for n in range(len(pieces)) if not pieces.is_control(n))
    write_lines(Path(folder, "vocab"), (f"{word}\t1" for word in words))
    length = {"train_steps": steps, "save_checkpoint_steps": steps, "warmup_steps": steps // 10}
    config = {
        "seed": int(seed) + 1,  # eole takes 0 for no seed
        "src_vocab": "vocab",
        "src_vocab_size": len(pieces),
        "share_vocab": True,
        "data": {"corpus": {"path_src": "train.src", "path_tgt": "train.tgt"}},
        "model": MODEL,
        "training": {"model_path": "model", **TRAINING, **DEVICE, **order, **length},
    }
    eole("train", folder, config)


def translate(folder, sources, subwords, beam, output):
    pieces, model = SentencePieceProcessor(subwords), str(Path(folder, "model").absolute())
    with TemporaryDirectory() as scratch:
        write_lines(Path(scratch, "in"), spelled(pieces, read_lines(sources)))
        config = {"model_path": model, "src": "in", "output": "out", "beam_size": int(beam)}
        eole("predict", scratch, config | DEVICE)
        texts = (pieces.decode_pieces(line.split(" ")) for line in read_lines(Path(scratch, "out")))
        write_lines(output, (" ".join(text.split()) for text in texts))


if __name__ == "__main__":
    {"train": train, "translate": translate}[sys.argv[1]](*sys.argv[2:])

"""What only a GPU run uses, tried on the CPU. `python -m benchmarks.gpu` tries it on a real card."""

import json
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.cost import gpu_gigabytes
from gradatim.train.data.packing import pack
from gradatim.train.data.subwords import Subwords
from gradatim.train.engine import cuda_graphs, loss_scaling
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.loop import Trainer
from gradatim.train.models import transformer
from gradatim.train.presets import PRESETS

CPU = torch.device("cpu")


@pytest.fixture
def trainer(shards, brief):
    def make(precision="float32", **changes):
        folder, settings = ShardFolder(shards), replace(brief, **changes)
        pairs, sizes = folder.pairs(), Subwords(*folder.subword_models()).sizes()
        budget = Budget.of(settings, len(pairs), pairs.all_target_tokens())
        return Trainer(pairs, sizes, settings, budget, Pacing(), 1, Hardware(CPU, precision))

    return make


def gradients(trainer):
    trainer.compute_gradients()
    return [trainer.loss.float(), *(each.grad for each in trainer.model.parameters())]


@pytest.mark.parametrize(
    "changes", [{}, {"negatives": 30}, {"architecture": "classic", "negatives": 30}]
)
def test_fixed_shapes_change_neither_the_loss_nor_the_gradient(trainer, monkeypatch, changes):
    plain = trainer(**changes)
    monkeypatch.setattr(Hardware, "kind", "gpu")
    fixed = trainer(**changes)
    for _ in range(3):  # past the branches that start at zero
        plain.update()
    fixed.restore(plain.state())
    torch.testing.assert_close(gradients(fixed), gradients(plain), atol=1e-5, rtol=1e-3)


def test_the_code_that_the_compiler_sees_gives_the_same_gradient(trainer, monkeypatch):
    plain, traced, parts = trainer(), trainer(compile=True), set()
    for _ in range(3):
        plain.update()
    traced.restore(plain.state())
    expected = gradients(plain)
    monkeypatch.setattr(transformer, "compiled", lambda part: parts.add(part) or part)
    monkeypatch.setattr(torch.compiler, "is_compiling", lambda: True)
    torch.testing.assert_close(gradients(traced), expected, atol=1e-5, rtol=1e-3)
    assert len(parts) == 2


@pytest.mark.parametrize("median, most_shapes", [(9, 3), (25, 10)])
def test_a_runs_batches_have_few_shapes_and_little_padding(median, most_shapes):
    random, shapes, filled = np.random.default_rng(1), set(), []
    for _ in range(60):
        targets = np.ceil(median * random.lognormal(0, 0.4, 2000)).astype(np.int64)
        targets = targets[np.cumsum(targets + 1) <= 8000]
        sources = np.ceil(targets * random.lognormal(0.1, 0.15, len(targets))).astype(np.int64)
        sides = (Sentences.end_to_end(np.full(each.sum(), 5), each) for each in (sources, targets))
        batch = pack(*sides, CPU, share=True, fixed_shape=True)
        shapes.add((batch.source.tokens.shape, batch.target.tokens.shape, batch.labels.shape))
        filled += [(rows.owners > 0).double().mean() for rows in (batch.source, batch.target)]
    assert len(shapes) <= most_shapes and np.mean(filled) > 0.8


def test_fp16_skips_an_overflow_and_then_matches_float32(trainer, monkeypatch):
    monkeypatch.setattr(loss_scaling, "FIRST_SCALE", 2.0**30)
    reduced, plain, skipped = trainer("fp16", width=16, steps=30), trainer(width=16, steps=30), 0
    while True:
        found, expected = gradients(reduced)[1:], gradients(plain)[1:]
        if any(each.any() for each in found):
            break
        skipped += 1
        for each in (reduced, plain):
            each.model.zero_grad()
    assert 5 < skipped < 20
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0.02)


def test_a_graph_is_recorded_for_each_shape_and_replayed_on_new_inputs(monkeypatch):
    """A stand-in graph repeats the recorded call. Like a real one, it does no work while recording."""
    weight, recording, calls = torch.ones(2, requires_grad=True), [], []

    def backward(inputs):
        loss = torch.zeros(())

        def work():
            total = (inputs[0] @ weight).sum()
            total.backward()
            loss.copy_(total.detach())

        calls.append(len(inputs[0]))
        if recording:
            recording[0].replay = work
        else:
            work()
        return loss

    @contextmanager
    def capture(graph, *_):
        recording.append(graph)
        yield
        recording.clear()

    stream = SimpleNamespace(wait_stream=lambda _: None)
    stand_ins = {"CUDAGraph": SimpleNamespace, "graph": capture, "stream": nullcontext}
    stand_ins |= dict.fromkeys(["Stream", "current_stream", "graph_pool_handle"], lambda: stream)
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    graphed = cuda_graphs.GraphedBackward(backward, [weight])
    for value, rows in enumerate([1, 1, 2, 1, 2, 2], 1):
        losses = [graphed((torch.full((rows, 2), part * value),)) for part in (1.0, 10.0)]
        assert [each.item() for each in losses] == [2 * rows * value, 20 * rows * value]
        assert weight.grad.tolist() == [11 * rows * value] * 2
        weight.grad = None
    assert calls == [1, 1, 2, 2]


def test_six_tiny_runs_fit_on_a_24_gb_card_and_base_on_one_of_16():
    assert 6 * gpu_gigabytes(PRESETS["tiny"].train, 4096) <= 24
    assert 8 < gpu_gigabytes(PRESETS["base"].train, 8192) <= 15


def test_the_gpu_benchmark_runs_at_toy_size_on_a_bare_host(shards, tmp_path):
    absent = ["polars", "pydantic", "snakemake", "scipy", "xxhash"]
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    )
    command = ["env", f"PYTHONPATH={tmp_path}", sys.executable, "-m", "benchmarks.gpu", shards]
    command += ["--device=cpu", f"--output={tmp_path / 'gpu.json'}", f"--work={tmp_path}"]

    def call(*options):
        done = subprocess.run(
            [*command, *options], cwd=Path(__file__).parents[2], capture_output=True
        )
        assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
        return done.stdout.decode()

    cut_short = call("--minutes=0.001", "--only", "agreement/bert-fast")
    assert "Out of time" in cut_short and "for: ['agreement/bert-fast']" in cut_short
    assert "agreement/bert-fast" in call()
    assert call() == "", "a finished check is not run again"
    found = json.loads((tmp_path / "gpu.json").read_text())
    assert sum(each["passed"] for name, each in found.items() if "agreement" in name) == 8
    assert 0 < found["agreement/transformer"]["fp16"]["gradients"] < 0.01
    assert found["speed/ours"]["times_plain"] > 0 and found["speed/ours"]["profile_ms"]["host"]
    assert found["results/base"]["steps"] == 4 and len(found["results/six-tiny"]["dev_bleu"]) == 2

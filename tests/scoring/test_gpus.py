"""With made-up devices: these test the sharing out and the choice, and nothing of CUDA."""

import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import torch

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware import gpu_claims, selection
from gradatim.scoring.hardware.selection import Hardware, within_memory


@pytest.fixture
def claim(monkeypatch):
    """Each call is as another job's, on a machine with two cards of 10 GB."""
    cards = [SimpleNamespace(uuid=uuid.uuid4(), total_memory=10 << 30, major=7) for _ in range(2)]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_properties", cards.__getitem__)

    def as_another_job(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(gpu_claims, "_claimed", [])
            return gpu_claims.claim_gpus(*arguments, **options)

    monkeypatch.setattr(gpu_claims, "_claimed", [])
    with ExitStack() as held:
        monkeypatch.setattr(gpu_claims, "_held", held)
        yield as_another_job


def test_small_jobs_share_the_emptiest_card(claim, monkeypatch):
    monkeypatch.setattr(gpu_claims, "time", None)  # nobody may wait
    assert [claim(1, 3) for _ in range(6)] == [[0], [1]] * 3
    assert claim(1, 8, wait=False) == [0]


def test_a_job_waits_for_room_holding_none(claim, monkeypatch, capsys):
    assert claim(1, 25) == [0]  # too large for any card, and so alone on one
    meanwhile = []

    def wait(_):
        meanwhile.extend(claim(1, 10))
        gpu_claims._held.close()  # the others end

    monkeypatch.setattr(gpu_claims, "time", SimpleNamespace(sleep=wait))
    assert (claim(2, 4), meanwhile) == ([0, 1], [1])
    assert "Waiting for 4 GB on a GPU" in capsys.readouterr().err
    with pytest.raises(InputError, match="finds 2 CUDA devices"):
        claim(3, 1)


@pytest.mark.parametrize(
    "is_available, cause", [(False, "CPU build|no device with a driver"), (True, "no kernel image")]
)
def test_an_unusable_card_is_named(claim, monkeypatch, capsys, is_available, cause):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nSee the documentation")

    monkeypatch.setattr(selection, "nvidia_cards", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_available)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert Hardware.choose("auto", "float32").device.type == "cpu"
    assert "using the CPU. There is a GPU, but" in capsys.readouterr().err
    with pytest.raises(InputError, match=cause):
        Hardware.choose("cuda", "auto")


@pytest.mark.parametrize("major, precision", [(9, "bf16"), (7, "fp16"), (6, "float32")])
def test_auto_precision_suits_the_card(monkeypatch, major, precision):
    monkeypatch.setattr(selection, "_start_cuda", lambda *_: None)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: major >= 8)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(major=major))
    assert Hardware.choose("auto", "auto") == Hardware(torch.device("cuda"), precision)


def test_a_batch_is_halved_until_it_fits():
    def cramped(batch):
        if sum(batch) > 9:
            raise torch.OutOfMemoryError
        return batch

    assert list(within_memory(cramped, [1, 2, 3, 4, 5, 6])) == [[1, 2, 3], [4], [5], [6]]
    with pytest.raises(InputError, match="one sentence does not fit"):
        list(within_memory(cramped, [1, 10]))

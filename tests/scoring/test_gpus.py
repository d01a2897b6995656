"""With made-up devices: these test the sharing out, and nothing of CUDA."""

import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import torch

from scoring import gpus
from scoring.errors import InputError


@pytest.fixture
def claim(monkeypatch):
    """Each call is as another job's, on a machine with three GPUs."""
    names = [SimpleNamespace(uuid=uuid.uuid4()) for _ in range(3)]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "get_device_properties", names.__getitem__)
    with ExitStack() as held:
        monkeypatch.setattr(gpus, "_held", held)
        yield gpus.claim_gpus.__wrapped__


def test_a_job_gets_free_devices_or_waits_holding_none(claim, monkeypatch, capsys):
    assert [claim(1), claim(1)] == [[0], [1]]
    meanwhile = []

    def wait(_):
        meanwhile.extend(claim(1))
        gpus._held.close()  # the others end

    monkeypatch.setattr(gpus, "time", SimpleNamespace(sleep=wait))
    assert (claim(2), meanwhile) == ([0, 1], [2])
    assert "Waiting for a GPU" in capsys.readouterr().err
    with pytest.raises(InputError, match="finds 3 CUDA devices"):
        claim(4)

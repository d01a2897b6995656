"""Shares a machine's GPUs by memory among all gradatim jobs, whatever folder they run in.

Each gigabyte of a card has a name, and a job holds it by binding an abstract socket of that name. All
users see such a name, and it is freed when its process dies.
"""

import errno
import socket
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

import torch

from gradatim.scoring.errors import InputError

RETRY_SECONDS = 1.0
_held = ExitStack()
_claimed: list[int] = []


class _Offer(NamedTuple):
    """Gigabytes that are held on one card while the cards are compared."""

    used: int  # by this job and by those before it
    card: int
    sockets: list[socket.socket]


def claim_gpus(count: int, gigabytes: int, wait: bool = True) -> list[int]:
    """Holds this much memory on each of `count` cards until the process ends, and returns their indices.

    Unless it may `wait` for room, it takes the emptiest cards, however full they are.
    """
    if count > (present := torch.cuda.device_count()):
        raise InputError(f"`processes` is {count}, but PyTorch finds {present} CUDA devices.")
    if not _claimed:
        _claimed.extend(_try_claiming(count, gigabytes, wait))
    if not _claimed:
        print(f"Waiting for {gigabytes} GB on a GPU that other jobs are using.", file=sys.stderr)
    while not _claimed:
        time.sleep(RETRY_SECONDS)
        _claimed.extend(_try_claiming(count, gigabytes, wait))
    return _claimed


def _try_claiming(count: int, gigabytes: int, must_fit: bool) -> list[int]:
    """Takes all or nothing, or two jobs could each hold half of what the other waits for."""
    while not (turn := _bound("choosing")):
        time.sleep(0.01)
    with turn:
        offers = sorted(_offer(index, gigabytes) for index in range(torch.cuda.device_count()))
        # A job that is larger than a card still gets it, when it is alone there.
        chosen = [
            offer
            for offer in offers
            if not must_fit or offer.used == gigabytes or offer.used <= _capacity(offer.card)
        ][:count]
        for offer in offers:
            for each in offer.sockets:
                if len(chosen) == count and offer in chosen:
                    _held.enter_context(each)
                else:
                    each.close()
    return [offer.card for offer in chosen] if len(chosen) == count else []


def _offer(index: int, gigabytes: int) -> _Offer:
    """Binds a card's first free gigabytes."""
    card, used = torch.cuda.get_device_properties(index).uuid, 0
    sockets: list[socket.socket] = []
    while len(sockets) < gigabytes:
        used += 1
        sockets += filter(None, [_bound(f"{card}-{used}")])
    return _Offer(used, index, sockets)


def _capacity(index: int) -> int:
    return int(torch.cuda.get_device_properties(index).total_memory >> 30)


def _bound(name: str) -> socket.socket | None:
    """A socket that holds the name, or None if another does."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0gradatim-gpu-{name}")
    except OSError as error:
        claim.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    return claim

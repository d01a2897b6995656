"""Batched beam search. Greedy search is a beam of one."""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD, UNK

NEVER = -torch.inf
BLOCK_PIECES = 64


class Decoding(Protocol):
    """A model part-way through a batch of sentences, each with a few hypotheses."""

    def advance(self, tokens: Tensor) -> Tensor:
        """Takes the last tokens [sentences, beam]; gives logits [sentences, beam, vocabulary]."""

    def keep(self, sentences: Tensor | None, hypotheses: Tensor) -> None:
        """Goes on with these sentences (None: all) and these flat hypothesis numbers."""


def beam_search(decoding: Decoding, limits: Tensor, beam: int) -> list[list[int]]:
    """Each sentence's best translation by mean log-probability, of at most `limits` pieces.

    A sentence leaves the batch once no open hypothesis scores above its best finished one.
    """
    device, count = limits.device, len(limits)
    longest = int(limits.max())
    best = torch.full((count, longest + 1), EOS, device=device)
    best_scores = torch.full((count,), NEVER, device=device)
    unfinished = torch.arange(count, device=device)
    # All hypotheses start alike, so the first step has only one.
    prefixes = torch.full((count, 1, 1), BOS, device=device)  # [sentences, beam, length]
    scores = torch.zeros((count, 1), device=device)

    for length in range(1, longest + 2):
        logits = decoding.advance(prefixes[:, :, -1]).float()
        for symbol in (PAD, UNK, BOS):
            logits[:, :, symbol].fill_(NEVER)
        next_scores = torch.log_softmax(logits, -1, out=logits)
        ended = scores + next_scores[:, :, EOS]  # [sentences, beam]
        next_scores[:, :, EOS].fill_(NEVER)
        scores, parents, tokens = _best_continuations(scores, next_scores, beam)

        rows = torch.arange(len(unfinished), device=device)
        at_limit = limits[unfinished] < length
        end_score, end_parent = ended.max(1)
        # An ending counts only if it would have had a place in the beam.
        counts = (end_score >= scores[:, -1]) | at_limit
        improved = counts & (end_score / length > best_scores[unfinished])
        # Indexing by a mask would make the host wait for a GPU.
        best_scores[unfinished] = torch.where(improved, end_score / length, best_scores[unfinished])
        best[unfinished, : length - 1] = torch.where(
            improved[:, None], prefixes[rows, end_parent, 1:], best[unfinished, : length - 1]
        )

        going = (~at_limit & (scores[:, 0] / length > best_scores[unfinished])).nonzero()[:, 0]
        if not len(going):
            break
        hypotheses = (rows[:, None] * prefixes.shape[1] + parents)[going].flatten()
        some_left = len(going) < len(unfinished)
        if some_left or beam > 1:
            decoding.keep(going if some_left else None, hypotheses)
        kept = prefixes.flatten(0, 1)[hypotheses].view(len(going), beam, length)
        prefixes = torch.cat([kept, tokens[going, :, None]], dim=2)
        scores, unfinished = scores[going], unfinished[going]

    return [pieces[: pieces.index(EOS)] for pieces in best.tolist()]


def _best_continuations(scores: Tensor, next_scores: Tensor, beam: int) -> tuple[Tensor, ...]:
    """Returns the best scores, the hypotheses that they continue, and their tokens: [sentences, beam].

    They lie in the blocks of the vocabulary that have the highest peaks. A block's peak is found
    many times faster than `topk` can go through it.
    """
    vocabulary = next_scores.shape[2]
    if short := -vocabulary % BLOCK_PIECES:
        next_scores = functional.pad(next_scores, (0, short), value=NEVER)
    blocks = next_scores.unflatten(2, (-1, BLOCK_PIECES))  # [sentences, hypotheses, blocks, pieces]
    peaks = (blocks.amax(3) + scores[:, :, None]).flatten(1)
    highest = peaks.topk(min(beam, peaks.shape[1])).indices
    parents, numbers = highest // blocks.shape[2], highest % blocks.shape[2]
    rows = torch.arange(len(scores), device=scores.device)[:, None]
    candidates = blocks[rows, parents, numbers] + scores[rows, parents, None]
    best, picks = candidates.flatten(1).topk(beam)
    block, piece = picks // BLOCK_PIECES, picks % BLOCK_PIECES
    # A beam wider than the real choices also picks padding, at a score that never wins.
    tokens = (numbers[rows, block] * BLOCK_PIECES + piece).clamp_(max=vocabulary - 1)
    return best, parents[rows, block], tokens

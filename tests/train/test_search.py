import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD, UNK
from gradatim.train.decoding.search import beam_search


def plain_search(next_scores, limit, beam):
    """One sentence, one hypothesis at a time, with no cache."""
    open_ones, finished = [(0.0, [])], []
    for length in range(1, limit + 2):
        scored = [(score, prefix, next_scores(prefix)) for score, prefix in open_ones]
        longer = [
            (score + row[piece], [*prefix, piece])
            for score, prefix, row in scored
            for piece in range(4, len(row))
        ]
        open_ones = sorted(longer, reverse=True)[:beam]
        for score, prefix, row in scored:
            if score + row[EOS] >= open_ones[-1][0] or length > limit:
                finished.append(((score + row[EOS]) / length, prefix))
        if finished and max(finished)[0] >= open_ones[0][0] / length:
            break
    return max(finished)[1]


@pytest.mark.parametrize("beam", [1, 2, 5])
@torch.inference_mode()
def test_cached_batched_search_equals_a_plain_one(model, packed, beam, monkeypatch):
    monkeypatch.setattr("gradatim.train.decoding.search.BLOCK_PIECES", 5)
    sources = [torch.randint(4, 12, (1 + number % 6,)).tolist() for number in range(16)]
    limits = torch.tensor([len(source) + 3 for source in sources])
    # Likely enough to end early that sentences leave the batch at different steps.
    weight = model.output_weight
    weight[EOS] = 1.2 * weight[4:].mean(0) + 0.8 * weight[5]

    def scorer(source):
        def next_scores(prefix):
            logits = model.logits(model(packed([source], [prefix]))[-1])
            logits[[PAD, UNK, BOS]] = -torch.inf
            return logits.log_softmax(0).tolist()

        return next_scores

    expected = [
        plain_search(scorer(source), limit, beam)
        for source, limit in zip(sources, limits.tolist(), strict=True)
    ]
    tokens = pad_sequence([torch.tensor([*source, EOS]) for source in sources], batch_first=True)
    assert beam_search(model.start_decoding(tokens), limits, beam) == expected
    assert len({len(found) for found in expected}) > 2


class Bigrams:
    """Piece 4 is the likelier start, but only piece 5 is sure to be followed by the end."""

    table = torch.full((7, 7), 1e-6)
    table[BOS, 4], table[BOS, 5] = 0.6, 0.4
    table[4, EOS], table[4, 4], table[4, 6] = 0.4, 0.3, 0.3
    table[5, EOS] = 1.0

    def advance(self, tokens):
        return self.table[tokens].log()

    def keep(self, sentences, hypotheses):
        pass


@pytest.mark.parametrize("beam, expected", [(1, [4]), (2, [5]), (5, [5])])
def test_a_beam_finds_what_greedy_search_misses(beam, expected):
    assert beam_search(Bigrams(), torch.tensor([2]), beam) == [expected]

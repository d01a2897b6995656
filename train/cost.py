"""Rough figures for what a run costs, from its settings alone. It loads no torch."""

import math

from gradatim.train.settings import TrainSettings

SENTENCE_TOKENS = 40  # a guess on the high side, for batches that are counted in sentences
# Operations a second that one CPU thread reaches in training, as measured with `tiny` and `small`.
THREAD_FLOPS = 5e10
# The CUDA context, and the batches and blocks of logits of evaluation.
FIXED_GPU_BYTES = 3e9
STATE_BYTES_A_WEIGHT = 12  # the weight, its gradient and at least one moment


def multiplied_weights(settings: TrainSettings, vocabulary: int) -> int:
    """About how many weights each target token, with one source token, is multiplied by."""
    width, layers = settings.width, settings.encoder_layers + settings.decoder_layers
    feed_forward = settings.ffn_width * (3 * width + (settings.ffn_layers - 2) * settings.ffn_width)
    return layers * (6 * width**2 + feed_forward) + vocabulary * width


def stored_weights(settings: TrainSettings, vocabulary: int) -> int:
    tables = (settings.bigrams or 0) + (0 if settings.tied else 2 * vocabulary)
    return multiplied_weights(settings, vocabulary) + tables * settings.width


def training_flops(settings: TrainSettings, vocabulary: int, tokens: float) -> float:
    return 6 * multiplied_weights(settings, vocabulary) * tokens


def batch_tokens(settings: TrainSettings) -> int:
    return settings.batch_tokens or SENTENCE_TOKENS * (settings.batch_sentences or 0)


def training_bytes(settings: TrainSettings, vocabulary: int) -> float:
    """The weights with their gradients, moments and copies, and one batch's activations."""
    weights = stored_weights(settings, vocabulary)
    layers = settings.encoder_layers + settings.decoder_layers
    return 40 * weights + 200 * layers * settings.width * batch_tokens(settings)


def gpu_gigabytes(settings: TrainSettings, vocabulary: int) -> int:
    """What a run claims of a card."""
    return math.ceil((FIXED_GPU_BYTES + training_bytes(settings, vocabulary)) / 2**30)

"""Translation models."""

from train.models.bilstm import BiLstm
from train.models.model import Model
from train.models.transformer import Transformer
from train.settings import TrainSettings


def build_model(settings: TrainSettings, sizes: tuple[int, ...], dropout: float = 0.0) -> Model:
    """`sizes` is that of a joint vocabulary, or the source's and the target's."""
    kind = BiLstm if settings.architecture == "bilstm" else Transformer
    return kind(settings, sizes, dropout)

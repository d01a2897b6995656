"""Translation models."""

from gradatim.train.models.bilstm import BiLstm
from gradatim.train.models.model import Model
from gradatim.train.models.transformer import Transformer
from gradatim.train.settings import TrainSettings


def build_model(settings: TrainSettings, sizes: tuple[int, ...], dropout: float = 0.0) -> Model:
    """Makes an untrained model. `sizes` is that of a joint vocabulary, or the source's and the target's."""
    kind = BiLstm if settings.architecture == "bilstm" else Transformer
    return kind(settings, sizes, dropout)

import pyarrow as pa
import pytest
import torch

from scoring.curriculum.shard_folder import Sentences
from train.models.transformer import Transformer
from train.packing import pack
from train.settings import TrainSettings


@pytest.fixture
def model():
    """Random throughout: a fresh model's zeroed branches would hide any fault in attention."""
    torch.manual_seed(3)
    model = Transformer(
        TrainSettings(encoder_layers=2, decoder_layers=2, width=16, ffn_width=24, heads=2), 12
    )
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.35)
    return model


@pytest.fixture(scope="session")
def packed():
    def pack_lists(sources, targets):
        sides = (pa.chunked_array([side], pa.list_(pa.int32())) for side in (sources, targets))
        return pack(*map(Sentences.from_arrow, sides), torch.device("cpu"))

    return pack_lists

"""Writes a `classic` Transformer as a CTranslate2 model, for deployment.

CTranslate2 cannot express our own architecture, which rotates the queries and keys of the attention
to the source, and may have a table of bigrams.
"""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.decoding.translate import LENGTH_FACTOR, LENGTH_SLACK
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.models.layers import Layer
from gradatim.train.models.transformer import Transformer
from gradatim.train.settings import TrainSettings


def export_ctranslate2(checkpoint: Checkpoint, folder: Path) -> None:
    """Writes the model into an existing folder, with its subwords as source.spm and target.spm."""
    settings = checkpoint.settings
    _check_expressible(settings)
    try:
        from ctranslate2 import specs
    except ImportError as error:
        raise InputError("this export needs a package: pip install ctranslate2") from error
    translator = checkpoint.translator(Hardware(torch.device("cpu")))
    model, subwords = translator.model.requires_grad_(False), translator.subwords
    assert isinstance(model, Transformer)
    spec = specs.TransformerSpec.from_config(
        (settings.encoder_layers, settings.decoder_layers),
        settings.heads,
        pre_norm=settings.norm == "pre",
        activation=specs.Activation.SWISH if settings.gated else specs.Activation.RELU,
        ffn_glu=settings.gated,
    )
    spec.encoder.embeddings[0].weight = model.embedding.weight.numpy()
    spec.decoder.embeddings.weight = model.target_table.weight.numpy()
    assert model.output_bias is not None
    spec.decoder.projection.weight = model.output_weight.numpy()
    spec.decoder.projection.bias = model.output_bias.numpy()
    longest = LENGTH_FACTOR * (settings.max_pieces + 1) + LENGTH_SLACK
    for stack, layers, norm in [
        (spec.encoder, model.encoder, model.encoder_norm),
        (spec.decoder, model.decoder, model.decoder_norm),
    ]:
        stack.position_encodings.encodings = (
            model.waves(torch.arange(longest + 1)).flatten(1).numpy()
        )
        if settings.norm == "pre":
            _copy_norm(stack.layer_norm, norm)
        for layer_spec, layer in zip(stack.layer, layers, strict=True):
            assert isinstance(layer, Layer)
            _copy_layer(layer_spec, layer)
    spec.config.add_source_eos = True
    spec.register_source_vocabulary(subwords.source.spell(range(subwords.source.size)))
    spec.register_target_vocabulary(subwords.target.spell(range(subwords.target.size)))
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    (folder / "source.spm").write_bytes(subwords.source_model)
    (folder / "target.spm").write_bytes(subwords.target_model or subwords.source_model)


def _check_expressible(settings: TrainSettings) -> None:
    needed = {"architecture": "classic", "ffn_layers": 2, "bigrams": None, "shortcut": False}
    for key, value in needed.items():
        if (found := getattr(settings, key)) != value:
            raise InputError(
                f"CTranslate2 cannot express a model with `{key}: {found}`. Train one with "
                f"`train.{key}: {value or 'false'}`."
            )


def _copy_layer(spec: Any, layer: Layer) -> None:
    own, feed_forward = layer.attention, layer.feed_forward
    _copy_linear(spec.self_attention.linear[0], own.query, own.key, own.value)
    _copy_linear(spec.self_attention.linear[1], own.output)
    _copy_norm(spec.self_attention.layer_norm, layer.around_attention.norm)
    if hasattr(layer, "source_attention"):
        across = layer.source_attention
        _copy_linear(spec.attention.linear[0], across.query)
        _copy_linear(spec.attention.linear[1], across.key, across.value)
        _copy_linear(spec.attention.linear[2], across.output)
        _copy_norm(spec.attention.layer_norm, layer.around_source.norm)
    _copy_linear(spec.ffn.linear_0, feed_forward.gate or feed_forward.up)
    if feed_forward.gate:
        _copy_linear(spec.ffn.linear_0_noact, feed_forward.up)
    _copy_linear(spec.ffn.linear_1, feed_forward.down)
    _copy_norm(spec.ffn.layer_norm, layer.around_feed_forward.norm)


def _copy_linear(spec: Any, *joined: nn.Linear) -> None:
    spec.weight = torch.cat([each.weight for each in joined]).numpy()
    spec.bias = torch.cat([each.bias for each in joined]).numpy()


def _copy_norm(spec: Any, norm: nn.Module) -> None:
    assert isinstance(norm, nn.LayerNorm)
    spec.gamma, spec.beta = norm.weight.numpy(), norm.bias.numpy()

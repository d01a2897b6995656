"""Replays the forward and backward pass as one CUDA graph, in place of thousands of launches.

A graph reads and writes fixed addresses. So each shape of input has its own graph and its own input
tensors, and all graphs add into the same gradients.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import torch
from torch import Tensor

# Beyond this many shapes, the rare ones that are left run without a graph.
MOST_GRAPHS = 32


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor


class GraphedBackward:
    """Stands in for `backward`, a function of tensors that adds to the gradients and returns the loss."""

    def __init__(self, backward: Callable[..., Tensor], parameters: Sequence[Tensor]) -> None:
        self._backward, self._parameters = backward, parameters
        self._gradients = [torch.zeros_like(parameter) for parameter in parameters]
        self._seen: set[tuple[torch.Size, ...]] = set()
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def __call__(self, *arguments: Any) -> Tensor:
        if self._parameters[0].grad is None:  # the optimiser has taken the last update's
            torch._foreach_zero_(self._gradients)
            for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
                parameter.grad = gradient
        inputs = list(_tensors_in(arguments))
        shapes = tuple(each.shape for each in inputs)
        if recording := self._recordings.get(shapes):
            torch._foreach_copy_(recording.inputs, inputs)
        elif shapes in self._seen and len(self._recordings) < MOST_GRAPHS:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self._pool, self._stream):
                loss = self._backward(*arguments)
            recording = self._recordings[shapes] = _Recording(graph, inputs, loss)
        else:
            return self._warm_up(arguments, shapes)
        recording.graph.replay()
        return recording.loss.clone()  # the next replay of any graph may overwrite it

    def _warm_up(self, arguments: tuple[Any, ...], shapes: tuple[torch.Size, ...]) -> Tensor:
        """A shape's first pass is a plain one, on the recording stream, for libraries to set up in."""
        self._stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._stream):
                loss = self._backward(*arguments)
        finally:
            torch.cuda.current_stream().wait_stream(self._stream)
        self._seen.add(shapes)
        return loss


def _tensors_in(value: Any) -> Iterator[Tensor]:
    """The tensors in nested tuples and dataclasses."""
    if isinstance(value, Tensor):
        yield value
    elif is_dataclass(value):
        yield from _tensors_in(tuple(getattr(value, field.name) for field in fields(value)))
    elif isinstance(value, tuple):
        for each in value:
            yield from _tensors_in(each)

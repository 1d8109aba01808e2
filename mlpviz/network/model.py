"""Weights that came from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mlpviz.network.parameters import Layer
from mlpviz.text import Message


@dataclass(frozen=True, eq=False)
class Model:
    """Weights from a file.

    It equals only itself, so no run made from it is ever another visitor's. The layers' activations
    mean nothing: a file does not hold them.
    """

    name: str
    checksum: str
    layers: Sequence[Layer] = field(repr=False)
    notes: Sequence[Message] = ()

    @property
    def widths(self) -> tuple[int, ...]:
        return (self.layers[0].weight.shape[1], *(len(layer.bias) for layer in self.layers))

    def fill(self, layers: Sequence[Layer]) -> None:
        """Two logits for two classes become one, their difference, which means the same."""
        *sources, last = self.layers
        if len(last.bias) == 2 and len(layers[-1].bias) == 1:
            last = replace(last, weight=last.weight.diff(dim=0), bias=last.bias.diff())
        for layer, source in zip(layers, [*sources, last], strict=True):
            for tensor, values in zip(layer.tensors, source.tensors, strict=True):
                tensor.copy_(values)

"""The forward pass. Parameters and inputs may have a leading dimension of seeds."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.parameters import Layer
from mlpviz.text import Message

NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Norm:
    label: Message
    module: str


NORMS = {
    "none": Norm(Message("None"), ""),
    "batch": Norm(Message("BatchNorm"), "nn.BatchNorm1d"),
    "layer": Norm(Message("LayerNorm"), "nn.LayerNorm"),
}


class Signal(NamedTuple):
    """One layer's values, each (..., rows, neurons). Without a norm, `pre` is `summed`."""

    summed: Tensor
    pre: Tensor
    post: Tensor


def signals(
    layers: Sequence[Layer],
    inputs: Tensor,
    *,
    training: bool = False,
    dropout_masks: Sequence[Tensor] = (),
) -> Iterator[Signal]:
    """Each layer's values in turn. In training, batch norms update their running statistics."""
    post = inputs
    for index, layer in enumerate(layers):
        summed = _linear(layer, post)
        pre = _normalized(layer, summed, training)
        post = ACTIVATIONS[layer.activation].apply(pre)
        if layer.mask is not None:
            post = post * layer.mask
        if index < len(dropout_masks):
            post = post * dropout_masks[index]
        yield Signal(summed, pre, post)


def last(values: Iterator[Signal]) -> Signal:
    """The output layer's values, without keeping the others."""
    return deque(values, maxlen=1)[0]


def forward(layers: Sequence[Layer], inputs: Tensor) -> Signal:
    """The output in evaluation mode."""
    return last(signals(layers, inputs))


def _linear(layer: Layer, inputs: Tensor) -> Tensor:
    if layer.weight.dim() == 2:
        return F.linear(inputs, layer.weight, layer.bias)
    per_seed = inputs.expand(len(layer.weight), *inputs.shape[-2:])
    return torch.baddbmm(layer.bias.unsqueeze(1), per_seed, layer.weight.mT)


def _normalized(layer: Layer, summed: Tensor, training: bool) -> Tensor:
    if layer.affine is None:
        return summed
    gain, shift = layer.affine
    if layer.running is None:
        if gain.dim() == 1:
            return F.layer_norm(summed, gain.shape, gain, shift, NORM_EPSILON)
        unit = F.layer_norm(summed, gain.shape[-1:], eps=NORM_EPSILON)
        return torch.addcmul(shift.unsqueeze(1), unit, gain.unsqueeze(1))
    # One row has no spread, so an epoch's odd last row uses the running statistics.
    training = training and summed.shape[-2] > 1
    by_row = summed.movedim(-2, 0)  # every seed's neurons become channels of one batch
    mean, variance = (statistic.flatten().clone() for statistic in layer.running)
    normed = F.batch_norm(
        by_row.flatten(1),
        mean,
        variance,
        gain.flatten(),
        shift.flatten(),
        training,
        0.1,
        NORM_EPSILON,
    )
    if training:
        for kept, updated in zip(layer.running, (mean, variance), strict=True):
            kept.copy_(updated.view(kept.shape))
    return normed.view(by_row.shape).movedim(0, -2)

"""Statistics for each layer of a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mlpviz.analysis.distributions import Spread, describe
from mlpviz.analysis.trace import Trace, trace
from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.forward import Signal
from mlpviz.network.losses import Objective
from mlpviz.network.parameters import Layer
from mlpviz.training.examples import Examples
from mlpviz.training.jobs import Job

CORNER = 64  # rows and neurons of a matrix that are kept for drawing


@dataclass(frozen=True, eq=False)
class LayerReport:
    """One layer's statistics.

    `deltas` are the loss's gradients at the pre-activations. Shares run from 0 to 1.
    """

    number: int
    inputs: int
    outputs: int
    activation: str
    norm: str
    weights: Spread
    biases: Spread
    pre_activations: Spread
    activations: Spread
    deltas: Spread | None
    weight_gradients: Spread | None
    saturated: float
    dead: float
    symmetric: bool
    activation_corner: Tensor

    @property
    def parameters(self) -> int:
        return self.outputs * (self.inputs + 1 + (0 if self.norm == "none" else 2))


@dataclass(frozen=True, eq=False)
class Report:
    """Every layer's statistics on some rows.

    `guessing_loss` is that of the best answer that ignores the inputs.
    """

    layers: list[LayerReport]
    objective: Objective
    rows: int
    inputs: Spread
    loss: float | None
    guessing_loss: float | None
    same_output: bool

    @property
    def hidden(self) -> list[LayerReport]:
        return self.layers[:-1]


def measure_layers(
    layers: Sequence[Layer],
    objective: Objective,
    examples: Examples,
    *,
    batch_statistics: bool = True,
    dropout_masks: Sequence[Tensor] = (),
) -> Job[Report]:
    passed = yield from trace(
        layers, objective, examples, batch_statistics=batch_statistics, dropout_masks=dropout_masks
    )
    reports = []
    for index in range(len(layers)):
        reports.append(_measure(layers, index, passed))
        yield None
    return Report(
        reports,
        objective,
        rows=len(examples),
        inputs=describe(examples.inputs, binned=False),
        loss=passed.gradients.loss if passed.gradients else None,
        guessing_loss=guessing_loss(objective, examples),
        same_output=len(examples) > 1 and _same_rows(passed.signals[-1].pre),
    )


def _measure(layers: Sequence[Layer], index: int, passed: Trace) -> LayerReport:
    layer, signal, gradients = layers[index], passed.signals[index], passed.gradients
    pre_activations = describe(signal.pre)
    # Silencing and dropout come after the activation, and say nothing of the neuron's own health.
    activation = ACTIVATIONS[layer.activation]
    own = activation.apply(signal.pre) if activation.unsaturated or activation.can_die else None
    return LayerReport(
        number=index + 1,
        inputs=layer.weight.shape[1],
        outputs=layer.weight.shape[0],
        activation=layer.activation,
        norm=layer.norm,
        weights=describe(layer.weight),
        biases=describe(layer.bias),
        pre_activations=pre_activations,
        activations=pre_activations if signal.post.is_set_to(signal.pre) else describe(signal.post),
        deltas=describe(gradients.deltas[index]) if gradients else None,
        weight_gradients=describe(gradients.weights[index], binned=False) if gradients else None,
        saturated=saturated_share(own, activation.unsaturated) if own is not None else 0.0,
        dead=dead_share(own) if own is not None and activation.can_die else 0.0,
        symmetric=index + 1 < len(layers) and _is_symmetric(layer, layers[index + 1]),
        activation_corner=signal.post[:CORNER, :CORNER].cpu().clone(),
    )


def saturated_share(activations: Tensor, unsaturated: tuple[float, float] | None) -> float:
    """Share of all values that lie on a flat end of the activation."""
    if unsaturated is None or not activations.numel():
        return 0.0
    outside = (activations < unsaturated[0]) | (activations > unsaturated[1])
    return outside.count_nonzero().item() / activations.numel()


def dead_share(activations: Tensor) -> float:
    """Share of neurons that fire for no row. `activations` is (rows, neurons)."""
    if not len(activations):
        return 0.0
    return (activations.amax(dim=0) == 0).count_nonzero().item() / activations.shape[1]


def _same_rows(matrix: Tensor) -> bool:
    # The second row settles nearly every case at no cost.
    return all(torch.allclose(part, matrix[0], rtol=1e-5, atol=0) for part in (matrix[1], matrix))


def _is_symmetric(layer: Layer, following: Layer) -> bool:
    """Neurons with the same weights in and out get the same gradient, and so never part."""
    parts = (layer.weight, layer.bias[:, None], following.weight.T)
    return len(layer.bias) > 1 and all(map(_same_rows, parts))


def guessing_loss(objective: Objective, examples: Examples) -> float | None:
    if examples.targets is None or not len(examples):
        return None
    if examples.labels is not None and objective.loss == "cross_entropy":
        shares = (examples.labels.bincount() / len(examples)).tolist()
        return -sum(share * math.log(share) for share in shares if share)
    guess = examples.targets.mean(dim=0).expand_as(examples.targets)
    return objective.mean(Signal(guess, guess, guess), examples.targets).item()

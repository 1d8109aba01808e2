"""The spread that theory predicts for each layer at initialization.

With independent zero-mean weights, a neuron's sum is close to normal, with variance
inputs × Var(w) × E[a²] + Var(b), where a is the layer before. Integrating the activation over that
normal gives the next E[a²]. Rows of different lengths are followed apart, and then pooled.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from mlpviz.experiment.settings import Experiment, per_layer
from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.forward import NORM_EPSILON
from mlpviz.text import Message

_ROW_GROUPS = 16


@dataclass(frozen=True)
class Prediction:
    """Standard deviations from layer 1 for as far as theory reaches, and why it stops there."""

    pre_activations: list[float]
    activations: list[float | None]
    stops_because: Message | None = None


def predict_spread(experiment: Experiment, inputs: Tensor) -> Prediction:
    if (
        experiment.weights
        or experiment.model
        or any(edit.step == 0 and edit.place for edit in experiment.edits)
    ):
        return Prediction(
            [], [], Message("These weights were given, not drawn, so theory is silent.")
        )
    if not len(inputs):
        return Prediction([], [])
    architecture = experiment.architecture
    standard = torch.linspace(-6, 6, 600, dtype=torch.float64)
    density = torch.softmax(-standard.square() / 2, dim=0)
    by_length = inputs.cpu().double().square().mean(dim=1).sort().values
    groups = by_length.tensor_split(min(_ROW_GROUPS, len(by_length)))
    square = torch.stack([group.mean() for group in groups])
    pre_stds: list[float] = []
    stds: list[float | None] = []
    for index, fans in enumerate(architecture.fans):
        weights = per_layer(experiment.init, architecture.depth)[index].distribution(fans)
        biases = per_layer(experiment.bias, architecture.depth)[index].distribution(fans)
        if weights.mean:
            reason = Message(
                "There is no prediction from layer {layer} on: its weights do not average 0, so its "
                "neurons move together, while the theory needs them to be independent.",
                layer=index + 1,
            )
            return Prediction(pre_stds, stds, reason)
        variance, mean = fans.inputs * weights.variance * square + biases.variance, biases.mean
        if (norm := architecture.norms[index]) != "none":
            pooled = variance.mean() if norm == "batch" else variance
            variance, mean = variance / (pooled + NORM_EPSILON), 0.0
        pre_stds.append(variance.mean().sqrt().item())
        if (name := architecture.activations[index]) == "softmax":
            stds.append(None)  # its outputs depend on each other
            continue
        values = ACTIVATIONS[name].apply(mean + variance.sqrt()[:, None] * standard)
        square = values.square() @ density
        stds.append(((values - (values @ density).mean()).square() @ density).mean().sqrt().item())
    return Prediction(pre_stds, stds)

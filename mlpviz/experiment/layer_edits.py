"""Changes to one layer, as the link text that makes them. Layers count from 0."""

from mlpviz.experiment.settings import Experiment, per_layer
from mlpviz.experiment.values import write_list

LAYER_KEYS = ("hidden", "act", "norm", "init", "bias")


def layer_values(experiment: Experiment, key: str) -> list[str]:
    """One of `LAYER_KEYS`, for each layer that has it."""
    layers = len(experiment.hidden) + (key in ("init", "bias"))
    return [str(value) for value in per_layer(getattr(experiment, key), layers)]


def with_layer_value(experiment: Experiment, key: str, layer: int, text: str) -> dict[str, str]:
    values = layer_values(experiment, key)
    values[layer : layer + 1] = [text]
    return {key: write_list(values)}


def with_another_layer(experiment: Experiment) -> dict[str, str]:
    return {"hidden": write_list([*experiment.hidden, *(experiment.hidden[-1:] or [4])])}


def without_layer(experiment: Experiment, layer: int) -> dict[str, str]:
    changes = {}
    for key in LAYER_KEYS:
        if key == "hidden" or len(getattr(experiment, key)) > 1:
            values = layer_values(experiment, key)
            changes[key] = write_list(values[:layer] + values[layer + 1 :])
    return changes

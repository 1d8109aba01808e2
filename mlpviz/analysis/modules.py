"""Reads somebody's `nn.Module` as mlpviz's layers, by watching a copy of it run."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from mlpviz.network.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS
from mlpviz.network.forward import NORM_EPSILON
from mlpviz.network.parameters import Layer
from mlpviz.text import InputError, quoted

_NORMS = (nn.BatchNorm1d, nn.LayerNorm)


def _activation(before: Tensor, after: Tensor, names: tuple[str, ...], usual: str) -> str | None:
    """Tiny values fit several activations, so the layer before has the first say."""
    for name in sorted(names, key=lambda name: name != usual):
        applied = ACTIVATIONS[name].apply(before)
        if applied.shape == after.shape and torch.allclose(
            applied, after, rtol=1e-6, atol=0, equal_nan=True
        ):
            return name
    return None


def read_module(module: nn.Module, inputs: Tensor) -> tuple[list[Layer], Tensor]:
    """Its layers, and the rows that reach the first of them. Activations may be plain functions."""
    twin = copy.deepcopy(module).to("cpu").eval().requires_grad_(False)
    calls: list[tuple[str, Any, Tensor, Tensor]] = []
    for name, part in twin.named_modules():
        if isinstance(part, (nn.Linear, *_NORMS)):
            part.register_forward_hook(
                lambda part, given, result, name=name: calls.append(
                    (name, part, given[0].clone(), result.clone())
                )
            )
        elif next(part.parameters(recurse=False), None) is not None:
            raise InputError(
                "The module {name} has parameters, but is neither linear nor a norm.",
                name=quoted(name),
            )
    output = twin(inputs.detach().cpu().clone())
    if not calls or not isinstance(output, Tensor) or any(call[2].dim() != 2 for call in calls):
        raise InputError(
            "The module must take a batch of rows through `nn.Linear` layers to one tensor."
        )
    layers: list[Layer] = []
    for index, (name, part, _given, result) in enumerate(calls):
        if isinstance(part, nn.Linear):
            bias = part.weight.new_zeros(part.out_features) if part.bias is None else part.bias.data
            layers.append(Layer(part.weight.data, bias, "identity", "none"))
        elif (
            index
            and part.weight is not None
            and part.bias is not None
            and part.eps == NORM_EPSILON
            and not layers[-1].affine
            and layers[-1].activation == "identity"
        ):
            layers[-1].norm, layers[-1].affine = "layer", (part.weight.data, part.bias.data)
            if (
                isinstance(part, nn.BatchNorm1d)
                and part.running_mean is not None
                and part.running_var is not None
            ):
                layers[-1].norm, layers[-1].running = "batch", (part.running_mean, part.running_var)
        else:
            raise InputError(
                "The norm {name} must have its default settings and directly follow a linear layer.",
                name=quoted(name),
            )
        if index + 1 < len(calls):
            usual = (
                "identity"
                if isinstance(calls[index + 1][1], _NORMS) or len(layers) < 2
                else layers[-2].activation
            )
            found = _activation(result, calls[index + 1][2], HIDDEN_ACTIVATIONS, usual)
        else:
            output = output.reshape(len(result), -1)
            is_log_softmax = output.shape == result.shape and torch.allclose(
                output, result.log_softmax(dim=1)
            )
            found = _activation(result, output, OUTPUT_ACTIVATIONS, "identity") or (
                "softmax" if is_log_softmax else None
            )
        if found is None:
            raise InputError(
                "What follows {name} is none of mlpviz's activations.", name=quoted(name)
            )
        layers[-1].activation = found
    return layers, calls[0][2]

"""A control for each link key."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from mlpviz.network.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS
from mlpviz.network.forward import NORMS
from mlpviz.network.initializers import INITIALIZERS, Init
from mlpviz.network.losses import LOSSES
from mlpviz.network.optimizers import OPTIMIZERS
from mlpviz.text import Message, _
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.visitor import Visitor

# For each key, its label and its line of help.
WORDING = {
    "data": (Message("Data"), Message("The rows to learn from.")),
    "features": (
        Message("Inputs to the network"),
        Message("Extra inputs, computed from a point's two coordinates."),
    ),
    "points": (Message("Points"), Message("How many rows to generate.")),
    "inputs": (Message("Inputs"), Message("How many numbers each row has.")),
    "classes": (Message("Classes"), Message("How many classes the rows fall into.")),
    "outputs": (Message("Outputs"), Message("How many outputs, where there are no targets.")),
    "noise": (Message("Noise"), Message("The std of the jitter added to each point or target.")),
    "data_seed": (Message("Data seed"), Message("Decides the rows and how they are split.")),
    "train": (Message("Training share"), Message("The share of rows to train on; the rest test.")),
    "rows": (Message("Rows"), Message("Commas between numbers, semicolons between rows.")),
    "targets": (Message("Targets"), Message("The wanted answer for each row. May be empty.")),
    "header": (Message("Header"), Message("Whether the first line names the columns.")),
    "decimal": (Message("Decimal sign"), Message("Whether one and a half is 1.5 or 1,5.")),
    "columns": (Message("Inputs"), Message("The columns to learn from, by position, as 1-4,7.")),
    "task": (Message("Task"), Message("Whether the targets are classes or amounts.")),
    "scale": (Message("Scaling"), Message("Standard gives each column mean 0 and std 1.")),
    "hidden": (Message("Hidden layers"), Message("Their widths, as 8,8,8. Ten of 500 is 500x10.")),
    "act": (
        Message("Activation"),
        Message("The function that each hidden neuron applies to its sum."),
    ),
    "norm": (Message("Normalization"), Message("Rescales a layer's sums before the activation.")),
    "out": (
        Message("Output activation"),
        Message("Auto is sigmoid or softmax for classes, else none."),
    ),
    "init": (Message("Initializer"), Message("How the starting weights are drawn.")),
    "bias": (Message("Bias initializer"), Message("How the starting biases are drawn.")),
    "seed": (
        Message("Seed"),
        Message("Decides the starting weights and the order of the batches."),
    ),
    "opt": (Message("Optimizer"), Message("The rule that turns gradients into changes of weight.")),
    "lr": (Message("Learning rate"), Message("The size of a step. Pick one or type your own.")),
    "batch": (Message("Batch size"), Message("How many rows each step learns from.")),
    "loss": (Message("Loss"), Message("The measure of error that training lowers.")),
    "l1": (
        Message("L1 penalty"),
        Message("Adds this times the sum of the weights' sizes to the loss."),
    ),
    "l2": (
        Message("L2 penalty"),
        Message("Adds half this times the sum of squared weights to the loss."),
    ),
    "dropout": (
        Message("Dropout"),
        Message("The share of hidden values set to 0 in each training step."),
    ),
    "freeze": (Message("Biases"), Message("Frozen biases keep their starting values.")),
    "precision": (
        Message("Precision"),
        Message("float32 holds about 7 digits, and float64 about 16."),
    ),
    "stop": (
        Message("Stop playing at"),
        Message("epoch:500, loss:0.01, both with a comma, or never."),
    ),
}

_ARGUMENTS = {
    "GAIN": Message("Gain"),
    "STD": Message("Std"),
    "LOW": Message("Low"),
    "HIGH": Message("high"),
    "V": Message("Value"),
}
_RATES = ("0.0001", "0.0003", "0.001", "0.003", "0.01", "0.03", "0.1", "0.3", "1", "3", "10")
CHOICES: dict[str, Mapping[str, object]] = {
    "header": {"auto": Message("Auto"), "yes": Message("Yes"), "no": Message("No")},
    "decimal": {"auto": Message("Auto"), "point": Message("Point"), "comma": Message("Comma")},
    "task": {"classes": Message("Classification"), "regression": Message("Regression")},
    "scale": {"none": Message("None"), "standard": Message("Standard")},
    "act": {name: ACTIVATIONS[name].label for name in HIDDEN_ACTIVATIONS},
    "norm": {name: norm.label for name, norm in NORMS.items()},
    "out": {"auto": Message("Auto")}
    | {name: ACTIVATIONS[name].label for name in OUTPUT_ACTIVATIONS},
    "opt": {name: optimizer.label for name, optimizer in OPTIMIZERS.items()},
    "lr": {rate: rate for rate in _RATES},
    "loss": {name: loss.label for name, loss in LOSSES.items()},
    "freeze": {"none": Message("Trained"), "biases": Message("Frozen")},
    "precision": {"float32": "float32", "float64": "float64"},
}


_ACTIONS = {
    "edits": Message("Editing weights"),
    "drawing": Message("Drawing points"),
    "findings": Message("Fixes"),
    "views": Message("Other views"),
    "examples": Message("Examples"),
}


def control_label(name: str) -> str:
    """Of a setting, or of a kind of action that a link may show."""
    return str(_ACTIONS[name] if name in _ACTIONS else WORDING[name][0])


def value_label(key: str, text: str) -> str:
    """A setting's link text, as its control shows it."""
    kind, _colon, numbers = text.partition(":")
    if key in ("init", "bias") and "," not in text:
        return f"{INITIALIZERS[kind].label} {numbers}".strip()
    return str(CHOICES.get(key, {}).get(text, text)) or _("none")


def control(visitor: Visitor, key: str, place: str = "side", **more: Any) -> None:
    """`place` tells two controls for the same key apart."""
    control_for(key, f"{place}-{key}", visitor.setting(key), partial(visitor.set, key), **more)


def control_for(key: str, name: str, text: str, commit: Callable[[str], None], **more: Any) -> None:
    label, help_text = map(str, WORDING[key])
    if key in ("init", "bias"):
        _initializer(key, name, text, commit)
    elif key in CHOICES:
        options = {**CHOICES[key], **({text: _("Set for each layer")} if "," in text else {})}
        widgets.select(
            label,
            name,
            options,
            text,
            commit,
            help=help_text,
            accept_new_options=key == "lr",
            **more,
        )
    else:
        widgets.field(label, name, text, commit, help=help_text, **more)


def _initializer(key: str, name: str, text: str, commit: Callable[[str], None]) -> None:
    """Its name, and beside it its numbers where it takes any."""
    label, help_text = map(str, WORDING[key])
    offered = {
        kind: entry for kind, entry in INITIALIZERS.items() if key == "init" or entry.for_bias
    }
    options: dict[str, object] = {kind: entry.label for kind, entry in offered.items()}
    kind, _colon, numbers = text.partition(":")
    if "," in text:
        kind, options[text] = text, _("Set for each layer")

    def pick(new: str) -> None:
        entry = offered.get(new)
        typical = () if entry is None or entry.optional else tuple(entry.arguments.values())
        commit(str(Init(new, typical)))

    with st.container(horizontal=True, gap="xsmall", wrap=False):
        widgets.select(label, name, options, kind, pick, help=help_text)
        if kind in offered and (arguments := offered[kind].arguments):
            widgets.field(
                ":".join(str(_ARGUMENTS[name]) for name in arguments),
                f"{name}-numbers",
                numbers or "1",
                lambda typed: commit(f"{kind}:{typed.strip()}"),
                width=68,
            )

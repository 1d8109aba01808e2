"""`x @ W + b` with cells that can be typed in."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st
from torch import Tensor

from mlpviz.experiment.keys import SETTINGS
from mlpviz.experiment.values import cleaned, real, whole, write_matrix
from mlpviz.network.forward import forward
from mlpviz.network.parameters import typed_weights
from mlpviz.text import _
from mlpviz.training.examples import examples_of
from mlpviz.ui.shell import browser
from mlpviz.ui.step_by_step.selection import StepSelection, Typed, retype
from mlpviz.views.formulas import written
from mlpviz.views.walk import window

_MAX_SHOWN = 4
_MAX_TYPED_PARAMETERS = 200


def matrix_term(
    title: str,
    values: Tensor,
    rows: Sequence[int],
    columns: Sequence[int],
    digits: int,
    name: str = "",
    **lit: int,
) -> dict[str, Any]:
    """Without `lit`, no cell is lit."""
    cells = [
        [written(values[row, column].item(), digits).replace(",", "") for column in columns]
        for row in rows
    ]
    return {
        "title": title,
        "name": name,
        "cells": cells,
        "rows": list(rows),
        "columns": list(columns),
        "lit": lit or {"row": -1},
    }


def edits_the_data(selection: StepSelection) -> bool:
    """Where a few typed rows go straight in, x is the data itself."""
    experiment = selection.visitor.experiment
    plain = experiment.scale == "none" and experiment.features == ("x", "y")
    redrawn = experiment.add or experiment.remove
    return selection.layer == 0 and 0 < len(experiment.rows) <= _MAX_SHOWN and plain and not redrawn


def show_product(selection: StepSelection) -> None:
    layer, digits, moment = (
        selection.worked.layers[selection.layer],
        selection.formulas.digits,
        selection.visitor.moment(),
    )
    x, z, row = (
        selection.worked.incoming(selection.layer)[None],
        selection.worked.signal(selection.layer).summed[None],
        0,
    )
    if edits_the_data(selection):
        x, row = (
            examples_of(moment.experiment, slice(None), moment.run.device).inputs,
            selection.typed.row,
        )
        z = forward([layer], x).summed
    most = _MAX_SHOWN if digits == 4 else 2
    rows, inputs = (
        range(len(x)),
        window(x.shape[1], st.session_state.get("first-input", 1) - 1, most),
    )
    neurons = window(z.shape[1], selection.neuron, most)
    terms = [
        matrix_term(
            "a" if selection.layer else "x",
            x,
            rows,
            inputs,
            digits,
            "" if selection.layer else "x",
            row=row,
        ),
        {"sign": "@"},
        matrix_term("W", layer.weight.T, inputs, neurons, digits, "w", column=selection.neuron),
        {"sign": "+"},
        matrix_term("b", layer.bias[None], [0], neurons, digits, "b", column=selection.neuron),
        {"sign": "="},
        matrix_term(
            "s" if layer.affine else "z", z, rows, neurons, digits, row=row, column=selection.neuron
        ),
    ]
    data = {"terms": terms, "refusals": st.session_state.get("refusals", 0)}
    browser.mount("matrices", "product", data, partial(_take, selection))
    if (len(inputs), len(neurons)) != (x.shape[1], z.shape[1]):
        with st.container(horizontal=True, vertical_alignment="center"):
            text = _(
                "Inputs {first} to {last} of {inputs:,}, and {shown} of {neurons:,} neurons. The sums use all inputs.",
                first=inputs[0] + 1,
                last=inputs[-1] + 1,
                inputs=x.shape[1],
                shown=len(neurons),
                neurons=z.shape[1],
            )
            st.caption(text, width="stretch")
            if len(inputs) < x.shape[1]:
                st.number_input(
                    _("Show input"),
                    1,
                    None,
                    step=most,
                    key="first-input",
                    width=124,
                    label_visibility="collapsed",
                )


def _take(selection: StepSelection, event: Any) -> None:
    visitor = selection.visitor
    if not isinstance(event, dict):
        return
    neurons, inputs = selection.worked.layers[selection.layer].weight.shape
    with visitor.refusing():
        value, name = real()(cleaned(str(event.get("text")))), event.get("name")
        last_row, last_column = (
            (_MAX_SHOWN - 1, inputs - 1) if name == "x" else (inputs - 1, neurons - 1)
        )
        row, column = (
            whole(0, last_row)(str(event.get("row"))),
            whole(0, last_column)(str(event.get("column"))),
        )
        visitor.errors = []
        if name != "x":
            _set_parameter(selection, column, row if name == "w" else None, value)
        elif edits_the_data(selection):
            rows = [
                [value if (r, c) == (row, column) else old for c, old in enumerate(cells)]
                for r, cells in enumerate(visitor.experiment.rows)
            ]
            visitor.change({"rows": write_matrix(rows)})
        else:
            typed = selection.typed
            retype(
                visitor,
                Typed(
                    typed.row, tuple((dict(typed.inputs) | {column: value}).items()), typed.target
                ),
            )
    # The cell must go back to its value, though nothing that it shows has changed.
    st.session_state["refusals"] = st.session_state.get("refusals", 0) + bool(visitor.errors)


def _set_parameter(selection: StepSelection, neuron: int, source: int | None, value: float) -> None:
    """At the start of a small typed network the weights themselves change; elsewhere it is an edit."""
    visitor = selection.visitor
    experiment = visitor.experiment
    small = experiment.architecture.parameter_count <= _MAX_TYPED_PARAMETERS
    if visitor.step or not small or experiment.model or not (experiment.weights or experiment.rows):
        kind, place = ("b", (neuron,)) if source is None else ("w", (neuron, source))
        visitor.edit(kind, (selection.layer, *place), value)
        return
    layers = [list(map(list, layer)) for layer in typed_weights(visitor.moment().layers)]
    layers[selection.layer][neuron][-1 if source is None else source] = value
    visitor.change({"weights": SETTINGS["weights"].write(layers)})

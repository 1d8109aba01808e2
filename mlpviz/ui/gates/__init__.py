"""The Gates page. Its weights are its own: it leaves the current run alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlpviz.analysis import gates
from mlpviz.experiment.link import Link
from mlpviz.experiment.values import real, write_matrix
from mlpviz.experiment.view import GATES, MAX_GATE_WEIGHT, View
from mlpviz.server.shared import JobCost
from mlpviz.text import _
from mlpviz.ui.shell import browser, visits, widgets
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.views.gates import GateView, view_gate


def show(visitor: Visitor) -> None:
    if visitor.view.shows("views"):
        _choose_gate(visitor)
    if visitor.view.gate == "circuit":
        _show_circuit(visitor)
    else:
        _show_single_gate(visitor)


def _choose_gate(visitor: Visitor) -> None:
    view = visitor.view
    names = {
        "and": "AND",
        "or": "OR",
        "nand": "NAND",
        "xor": _("XOR with one line"),
        "circuit": "XOR = AND(NAND, OR)",
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.buttons(
            _("Gate"), "gate", names, view.gate, partial(visitor.set, "gate"), wrap=True
        )
        widgets.buttons(
            _("Activation"),
            "gate-act",
            {"step": _("Step function"), "sigmoid": _("Sigmoid")},
            view.gate_act,
            partial(visitor.set, "gate_act"),
            help=_("A step gives 1 if the sum is above 0, else 0. A sigmoid does so smoothly."),
        )
        st.space("stretch")
        st.button(
            _("Reset the gates"),
            disabled=view.gate_weights == View.gate_weights,
            on_click=visitor.set,
            args=("gate_weights", write_matrix(View.gate_weights)),
        )
        if st.button(_("Open in Playground"), help=_("Make this network the current run.")):
            link = Link(gates.gate_experiment(view), replace(view, epoch=0, step=0))
            visits.open_link(link, "playground")


def _viewed(visitor: Visitor) -> GateView:
    return visitor.work(
        view_gate(gates.gate_experiment(visitor.view), visitor.view.gate.upper()), load=JobCost()
    )


def _truth_table(gate: GateView) -> None:
    widgets.table(*gate.truth_table, _("Truth table"), names=0)
    with st.container(key="healthy" if gate.right == 4 else "finding-gate"):
        st.markdown(_("**{right} of 4** rows are right.", right=gate.right))


def _show_single_gate(visitor: Visitor) -> None:
    view, gate = visitor.view, _viewed(visitor)
    neuron = _neuron(visitor)
    if view.gate == "xor":
        st.markdown(
            _(
                "**No line gets all four.** Rows (0, 1) and (1, 0) need w₂ + b > 0 and w₁ + b > 0, "
                "so w₁ + w₂ + 2b > 0. Rows (0, 0) and (1, 1) need b ≤ 0 and w₁ + w₂ + b ≤ 0, so "
                "w₁ + w₂ + 2b ≤ 0. Both cannot hold. Try it: drag the line."
            )
        )
    else:
        st.markdown(
            _(
                "**One neuron is one line:** it fires where w₁·x₁ + w₂·x₂ + b·1 > 0. "
                "Drag the line, or move the weights."
            )
        )
    left, middle, right = st.columns([3, 4, 5], gap="medium")
    with left:
        for index, label in enumerate(
            [_("Weight w₁"), _("Weight w₂"), _("Bias b, the weight of a constant 1")]
        ):
            value = float(neuron[index])
            moved = widgets.bound(
                f"gate-{view.gate}-{index}", value, partial(_slide, visitor, index)
            )
            st.slider(label, -MAX_GATE_WEIGHT, MAX_GATE_WEIGHT, value, 0.5, format="%g", **moved)
    with middle:
        browser.chart(gate.diagram, "gate-diagram", _("The gate as a neuron"))
        _truth_table(gate)
    with right:
        data = {
            "figure": gate.boundary,
            "handles": gates.line_handles(neuron),
            "alt": _("The gate's line and the four rows"),
        }
        browser.mount("line", "gate-line", data, partial(_drag, visitor))
        st.caption(
            _("Blue diamonds want 1, and orange circles 0. A red ring is a wrong answer."),
            text_alignment="center",
        )


def _set_neuron(visitor: Visitor, neuron: Sequence[float]) -> None:
    visitor.set("gate_weights", write_matrix(gates.with_gate(visitor.view, neuron)))


def _neuron(visitor: Visitor) -> list[float]:
    view = visitor.view
    return list(view.gate_weights[GATES.index(view.gate)]) if view.gate in GATES else [0, 0, 0]


def _slide(visitor: Visitor, index: int, value: float) -> None:
    neuron = _neuron(visitor)
    neuron[index] = round(value, 1)
    _set_neuron(visitor, neuron)


def _drag(visitor: Visitor, ends: Any) -> None:
    with visitor.refusing():
        match ends:
            case [[x0, y0], [x1, y1]]:
                x0, y0, x1, y1 = (real(-9, 9)(str(value)) for value in (x0, y0, x1, y1))
                _set_neuron(visitor, gates.neuron_through((x0, y0), (x1, y1), _neuron(visitor)))


def _show_circuit(visitor: Visitor) -> None:
    gate = _viewed(visitor)
    st.markdown(
        _(
            "**A hidden layer moves the points until one line will do.** XOR is “not both” and “at "
            "least one”. The three neurons here are the AND, OR and NAND that you have set."
        )
    )
    left, middle, right = st.columns([7, 5, 5])
    with left:
        browser.chart(gate.diagram, "circuit-diagram", _("XOR as three neurons"))
        _truth_table(gate)
    with middle:
        st.markdown(_("**Input plane:** two lines cut out a band"), text_alignment="center")
        browser.chart(gate.boundary, "circuit-boundary", _("The boundary in the input plane"))
    with right:
        st.markdown(_("**Hidden plane:** AND's one line is enough"), text_alignment="center")
        assert gate.hidden_plane
        browser.chart(
            gate.hidden_plane, "circuit-hidden", _("The four rows after the hidden layer")
        )

"""What is being worked on: a row, a stop on the way, a neuron and one of its weights."""

import weakref
from dataclasses import dataclass
from functools import partial

import streamlit as st
import torch

from mlpviz.analysis.worked import Worked, work_through
from mlpviz.experiment.values import cleaned, real
from mlpviz.text import InputError, _
from mlpviz.training.examples import Examples, examples_of
from mlpviz.training.jobs import Job
from mlpviz.training.run import Moment
from mlpviz.ui.inside.options import epoch_control
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.controls import control
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.views.formulas import Formulas
from mlpviz.views.walk import WalkStop, stops


@dataclass(frozen=True)
class Typed:
    """Values typed over a row's inputs, by position, and over its target. They change no run."""

    row: int
    inputs: tuple[tuple[int, float], ...] = ()
    target: float | None = None


@dataclass(frozen=True, eq=False)
class StepSelection:
    """`source` is the input whose weight is followed, or None for the bias."""

    visitor: Visitor
    typed: Typed
    digits: int
    stop: WalkStop
    layer: int
    neuron: int
    source: int | None

    @property
    def worked(self) -> Worked:
        """Kept by the visitor: a widget's callback holds the selection, and must hold no tensors."""
        return self.visitor.measured("worked", partial(_work, self.typed), self.typed)

    @property
    def formulas(self) -> Formulas:
        return Formulas(self.worked, self.digits)


def _typed(visitor: Visitor, row: int) -> Typed:
    dataset, typed = widgets.choices().get("typed", (None, None))
    return (
        typed
        if dataset and dataset() is visitor.experiment.dataset and typed.row == row
        else Typed(row)
    )


def retype(visitor: Visitor, typed: Typed) -> None:
    widgets.choices()["typed"] = (weakref.ref(visitor.experiment.dataset), typed)


def row_examples(moment: Moment, typed: Typed) -> Examples:
    experiment, device = moment.experiment, moment.run.device
    row = examples_of(experiment, slice(typed.row, typed.row + 1), device)
    inputs, wanted = row.inputs.clone(), row.targets
    for position, value in typed.inputs:
        inputs[0, position] = value
    if typed.target is not None and wanted is not None:
        target = torch.tensor([[typed.target]], dtype=torch.float64)
        target = target[0].long() if experiment.dataset.classes else target
        wanted = experiment.objective.encode(target, experiment.dtype).to(device)
    return Examples(inputs, wanted, None)


def _work(typed: Typed, moment: Moment) -> Job[Worked]:
    return work_through(moment.layers, moment.experiment.objective, row_examples(moment, typed))


def choose_place(visitor: Visitor) -> StepSelection:
    moment, experiment = visitor.moment(), visitor.experiment
    if not (rows := len(experiment.dataset.raw.rows)):
        raise InputError("There are no rows yet. Add some on Playground, or choose other data.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        stop = _choose_stop(
            visitor, stops(len(moment.layers), experiment.dataset.targets is not None)
        )
        row = (
            widgets.count(
                _("Row"),
                "row",
                rows,
                width=108,
                help=_("The row to follow. Its inputs can be typed over."),
            )
            - 1
        )
        layer = stop.layer
        if stop.phase == "update":
            layer = widgets.count(_("Layer"), "updated-layer", len(moment.layers), width=108) - 1
        neurons, sources = moment.layers[layer].weight.shape
        neuron = (
            widgets.count(
                _("Neuron"), "neuron", neurons, width=108, help=_("Whose sum is written out.")
            )
            - 1
        )
        source = _choose_source(sources) if stop.phase in ("backward", "update") else 0
        st.space("stretch")
        digits = _options(visitor)
    return StepSelection(visitor, _typed(visitor, row), digits, stop, layer, neuron, source)


def _choose_stop(visitor: Visitor, route: list[WalkStop]) -> WalkStop:
    index = min(visitor.view.walk, len(route)) - 1

    def go(to: int) -> None:
        visitor.set("walk", str(1 + max(0, min(to, len(route) - 1))))

    def move(by: int) -> None:
        go(min(visitor.view.walk, len(route)) - 1 + by)

    labels = dict(enumerate(stop.label for stop in route))
    if len(route) > 1:
        st.button(_("Back"), disabled=index == 0, on_click=move, args=(-1,))
        widgets.select(
            _("Step"),
            f"stop-{len(route)}",
            labels,
            index,
            go,
            width=160,
            help=_("Forward to the loss, back through the chain rule, then the update."),
        )
        st.button(
            _("Next"), disabled=index == len(route) - 1, on_click=move, args=(1,), type="primary"
        )
    return route[index]


def _choose_source(sources: int) -> int | None:
    label, help_text = _("From input"), _("The weight whose gradient is followed.")
    source = widgets.count(label, "source", sources, width=124, help=help_text) - 1
    return (
        None
        if st.toggle(_("Bias"), key="follow-bias", help=_("Follow the bias instead."))
        else source
    )


def _options(visitor: Visitor) -> int:
    precise = visitor.experiment.precision == "float64"
    if not visitor.view.shows("views"):
        return 4
    with st.popover(_("Options")):
        epoch_control(visitor)
        digits: int = widgets.choose(
            _("Digits shown"),
            f"digits-{precise}",
            {4: "4", 7: "7", 9: "9"},
            9 if precise else 4,
            help=_("Only what is shown is rounded."),
        )
        control(visitor, "precision", "desk")
        control(visitor, "freeze", "desk")
    return digits


def choose_target(selection: StepSelection) -> None:
    """The row's class or value, which may be changed for this page alone."""
    visitor, typed = selection.visitor, selection.typed
    dataset = visitor.experiment.dataset
    assert dataset.targets is not None

    def commit(text: object) -> None:
        with visitor.refusing():
            retype(visitor, Typed(typed.row, typed.inputs, real()(cleaned(str(text)))))

    help_text = _("What this row should give. A change here leaves the data alone.")
    if dataset.classes:
        label = int(dataset.targets[typed.row] if typed.target is None else typed.target)
        widgets.select(
            _("Target class"),
            "target-class",
            dict(enumerate(dataset.raw.class_names)),
            label,
            commit,
            width=200,
            help=help_text,
        )
    elif dataset.targets.shape[1] == 1:
        text = selection.formulas.text(selection.worked.targets[0])
        widgets.field(_("Target y"), "target-value", text, commit, width=200, help=help_text)

"""The stops on the way forward and back through a network, and the diagram at each."""

from collections.abc import Sequence
from typing import NamedTuple

from mlpviz.analysis.plane import to_numpy
from mlpviz.analysis.worked import Worked
from mlpviz.figures.diagram import Column, diagram_figure
from mlpviz.figures.style import Figure
from mlpviz.text import _, short, subscript

_MAX_COLUMNS = 4
MAX_NEURONS = 6


class WalkStop(NamedTuple):
    """One stop on the way forward and back.

    `phase` is forward, loss, backward or update. `layer` counts from 0.
    """

    phase: str
    layer: int

    @property
    def label(self) -> str:
        number = self.layer + 1
        labels = {"forward": _("Forward: layer {number}", number=number), "loss": _("The loss")}
        labels |= {
            "backward": _("Backward: layer {number}", number=number),
            "update": _("The update"),
        }
        return labels[self.phase]


def stops(depth: int, has_target: bool) -> list[WalkStop]:
    forward = [WalkStop("forward", layer) for layer in range(depth)]
    backward = [WalkStop("backward", layer) for layer in reversed(range(depth))]
    return (
        [*forward, WalkStop("loss", depth - 1), *backward, WalkStop("update", 0)]
        if has_target
        else forward
    )


def window(count: int, chosen: int, most: int) -> range:
    """The page of at most `most` positions that holds `chosen`."""
    start = max(0, min(chosen // most * most, count - most))
    return range(start, min(count, start + most))


def _title(number: int, shown: Sequence[int], width: int) -> str:
    title = _("Layer {number}", number=number) if number else _("Inputs")
    return (
        title
        if len(shown) == width
        else f"{title}<br>" + _("{shown} of {width:,}", shown=len(shown), width=width)
    )


def walk_diagram(
    worked: Worked, stop: WalkStop, layer: int, neuron: int, source: int | None
) -> Figure:
    """Neurons hold their activations once reached, and on the way back the loss's derivative."""
    depth = len(worked.layers)
    first = max(0, min(layer - 1, depth + 1 - _MAX_COLUMNS))
    columns: list[Column] = []
    before = range(0)
    for number in range(first, min(depth + 1, first + _MAX_COLUMNS)):
        values = worked.incoming(number)
        shown = window(
            len(values), {layer + 1: neuron, layer: source or 0}.get(number, 0), MAX_NEURONS
        )
        letter = "a" if number else "x"
        if stop.phase == "backward" and number > layer:
            values, letter = worked.backs[number - 1].pre, "∂L/∂z"
        reached = stop.phase != "forward" or number <= layer + 1
        labels = [short(values[index].item(), 3) if reached else "" for index in shown]
        weights = biases = None
        if before:
            one = worked.layers[number - 1]
            weights, biases = (
                to_numpy(one.weight)[shown.start : shown.stop, before.start : before.stop],
                to_numpy(one.bias)[shown.start : shown.stop],
            )
        lit = (
            []
            if number != layer + 1
            else range(len(shown))
            if stop.phase == "loss"
            else [shown.index(neuron)]
        )
        names = [f"{letter}{subscript(index + 1)}" for index in shown]
        edges: list[tuple[int, int]] = []
        if number == layer + 1 and stop.phase == "forward":
            edges = [(shown.index(neuron), at) for at in range(-1, len(before))]
        elif number == layer + 1 and stop.phase != "loss":
            edges = [(shown.index(neuron), -1 if source is None else before.index(source))]
        elif number == layer + 2 and stop.phase == "backward":  # the paths on to the loss
            edges = [(at, before.index(neuron)) for at in range(len(shown))]
        columns.append(
            Column(_title(number, shown, len(values)), labels, names, weights, biases, lit, edges)
        )
        before = shown
    return diagram_figure(
        columns, 470 if max(len(column.labels) for column in columns) > 2 else 330
    )

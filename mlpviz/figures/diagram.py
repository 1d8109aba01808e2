"""A small network drawn with its numbers, for pages that explain one calculation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpviz.analysis.plane import Floats
from mlpviz.figures import style
from mlpviz.figures.boundary import line_trace
from mlpviz.figures.style import Figure, Trace
from mlpviz.text import short

_MOST_LABELLED_EDGES = 9
_BIAS_HEIGHT = -0.2


@dataclass(frozen=True, eq=False)
class Column:
    """`weights` is (neurons, neurons of the column before), and None where nothing leads in.

    `labels` stand in the neurons and `names` above them. `lit` lists the neurons at work.
    """

    title: str
    labels: Sequence[str]
    names: Sequence[str]
    weights: Floats | None = None
    biases: Floats | None = None
    lit: Sequence[int] = ()


def _heights(count: int) -> list[float]:
    return [1 - (index + 0.5) / count for index in range(count)]


def _edges(
    column: Column, x: int, dimmed: bool
) -> tuple[list[Trace], list[tuple[float, float, float]]]:
    """The lines into a column, the bias's from a constant 1, and where to write their weights."""
    if column.weights is None or column.biases is None:
        return [], []
    sources = [(x - 1.0, y) for y in _heights(column.weights.shape[1])] + [(x - 0.72, _BIAS_HEIGHT)]
    strokes: dict[tuple[str, float], list[tuple[float, float]]] = {}
    places = []
    for neuron, y in enumerate(_heights(len(column.labels))):
        at_work = neuron in column.lit or not dimmed
        for (from_x, from_y), weight in zip(
            sources, [*column.weights[neuron], column.biases[neuron]], strict=True
        ):
            colour = style.ORANGE if weight < 0 else style.BLUE if weight > 0 else style.GREY
            width = 1 + round(2 * float(np.tanh(np.nan_to_num(abs(weight)) / 2)))
            pen = (style.faded(colour, 0.9 if at_work else 0.18), width)
            strokes.setdefault(pen, []).extend([(from_x, from_y), (x, y), (np.nan, np.nan)])
            if at_work:
                along = 0.5 if dimmed and len(column.lit) == 1 else 0.36
                places.append(
                    (from_x + along * (x - from_x), from_y + along * (y - from_y), weight)
                )
    lines = [
        line_trace(*np.array(points).T, colour, width)
        for (colour, width), points in strokes.items()
    ]
    return lines, places if len(places) <= _MOST_LABELLED_EDGES else []


def _discs(
    x: Sequence[float], y: Sequence[float], text: Sequence[str], size: int, rims: Sequence[str]
) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": list(x),
        "y": list(y),
        "text": list(text),
        "textfont": {"color": "#1c2330", "size": 11 if size > 36 else 9},
        "marker": {"size": size, "color": "#f4f6fa", "line": {"color": list(rims), "width": 2.5}},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def diagram_figure(columns: Sequence[Column], height: int = 360) -> Figure:
    """Where any neuron is lit, the edges into the others fade."""
    dimmed = any(column.lit for column in columns)
    size = 46 if max(len(column.labels) for column in columns) <= 4 else 34
    lines, discs, notes = [], [], []
    for x, column in enumerate(columns):
        edges, places = _edges(column, x, dimmed)
        lines += edges
        heights = _heights(len(column.labels))
        rims = [style.GREEN if index in column.lit else style.GREY for index in range(len(heights))]
        discs.append(_discs([x] * len(heights), heights, column.labels, size, rims))
        if edges:
            discs.append(_discs([x - 0.72], [_BIAS_HEIGHT], ["1"], 22, [style.GREY]))
        on_axes = {"xref": "x", "yref": "y"}
        notes.append(style.note(column.title, x, 1.06, yanchor="bottom", **on_axes))
        notes += [
            style.note(name, x, y, yshift=size // 2 + 8, **on_axes)
            for name, y in zip(column.names, heights, strict=False)
            if size > 36
        ]
        chip = {"bgcolor": "#f4f6fa", "bordercolor": style.GRID, "borderpad": 2, "font": {"size": 11, "color": "#1c2330"}}
        notes += [
            style.note(short(weight, 3).replace("-", "−"), at_x, at_y, **on_axes, **chip)
            for at_x, at_y, weight in places
        ]
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        lines + discs,
        height=height,
        margin=(4, 4, 4, 4),
        showlegend=False,
        annotations=notes,
        xaxis=hidden | {"range": [-0.3, len(columns) - 0.7]},
        yaxis=hidden | {"range": [_BIAS_HEIGHT - 0.08, 1.22]},
    )

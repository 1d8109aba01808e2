"""A small network drawn with its numbers, for pages that explain one calculation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpviz.analysis.plane import Floats
from mlpviz.figures import style
from mlpviz.figures.boundary import line_trace
from mlpviz.figures.style import Figure, Trace
from mlpviz.text import short

_MAX_LABELLED_EDGES = 9
_BIAS_HEIGHT = -0.2
# Clears the lines behind a weight, in the colour of the page.
_HALO = ",".join(["0 0 4px var(--st-background-color)"] * 8)


@dataclass(frozen=True, eq=False)
class Column:
    """One layer of a network diagram.

    `weights` is (neurons, neurons of the column before), and None where nothing leads in. `labels`
    stand in the neurons and `names` above them. `lit` lists the neurons at work, and `lit_edges`
    the (neuron, source) pairs, the bias being source -1.
    """

    title: str
    labels: Sequence[str]
    names: Sequence[str]
    weights: Floats | None = None
    biases: Floats | None = None
    lit: Sequence[int] = ()
    lit_edges: Collection[tuple[int, int]] = ()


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
        weights = [*column.weights[neuron], column.biases[neuron]]
        for source, (from_x, from_y) in zip([*range(len(sources) - 1), -1], sources, strict=True):
            weight, at_work = weights[source], not dimmed or (neuron, source) in column.lit_edges
            colour = style.ORANGE if weight < 0 else style.BLUE if weight > 0 else style.GREY
            width = 1 + round(2 * float(np.tanh(np.nan_to_num(abs(weight)) / 2)))
            pen = (style.faded(colour, 0.9 if at_work else 0.26), width)
            strokes.setdefault(pen, []).extend([(from_x, from_y), (x, y), (np.nan, np.nan)])
            if at_work:
                along = 0.5 if dimmed else 0.34
                places.append(
                    (from_x + along * (x - from_x), from_y + along * (y - from_y), weight)
                )
    lines = [
        line_trace(np.array(points)[:, 0], np.array(points)[:, 1], colour, width)
        for (colour, width), points in strokes.items()
    ]
    return lines, places if len(places) <= _MAX_LABELLED_EDGES else []


def _texts(marks: Sequence[tuple[float, float, str]], **more: Any) -> Trace:
    """Text as a trace, which Plotly draws several times faster than annotations."""
    x, y, text = ([mark[part] for mark in marks] for part in range(3))
    trace = {"type": "scatter", "mode": "markers+text", "x": x, "y": y, "text": text}
    return trace | {"hoverinfo": "skip", "cliponaxis": False} | more


def _discs(marks: Sequence[tuple[float, float, str]], size: int, rims: object, rim: float) -> Trace:
    """The page fills a trace named `surface` in its theme's colour."""
    marker = {"size": size, "color": "#f4f6fa", "line": {"color": rims, "width": rim}}
    return _texts(
        marks, marker=marker, textfont={"size": 12 if size > 36 else 10}, uid=f"surface{size}"
    )


def diagram_figure(columns: Sequence[Column], height: int = 360) -> Figure:
    """Where any neuron is lit, the edges that are not lit fade."""
    dimmed = any(column.lit for column in columns)
    size = 50 if max(len(column.labels) for column in columns) <= 4 else 35
    lines, neurons, rims, chips, ones, names = [], [], [], [], [], []
    for x, column in enumerate(columns):
        edges, places = _edges(column, x, dimmed)
        lines += edges
        chips += [(at_x, at_y, short(weight, 3).replace("-", "−")) for at_x, at_y, weight in places]
        ones += [(x - 0.72, _BIAS_HEIGHT, "1")] if edges else []
        heights = _heights(len(column.labels))
        # Plotly never brings back a text that was once empty.
        neurons += [
            (float(x), y, label or " ") for y, label in zip(heights, column.labels, strict=True)
        ]
        rims += [
            style.GREEN if index in column.lit else style.GREY for index in range(len(heights))
        ]
        names += [
            (float(x), y, name) for y, name in zip(heights, column.names, strict=False) if size > 36
        ]
    titles = [(float(x), 1.14, column.title) for x, column in enumerate(columns)]
    labels = [
        _discs(ones, 24, style.GREY, 1),
        _discs(neurons, size, rims, 2.5),
        _texts(names, marker={"size": 44, "color": style.CLEAR}, textposition="top center"),
        _texts(titles, mode="text"),
        _texts(chips, mode="text", textfont={"shadow": _HALO, "weight": 600}),
    ]
    hidden = {"visible": False, "fixedrange": True}
    return style.figure(
        lines + labels,
        height=height,
        margin=(4, 4, 4, 4),
        showlegend=False,
        xaxis=hidden | {"range": [-0.3, len(columns) - 0.7]},
        yaxis=hidden | {"range": [_BIAS_HEIGHT - 0.1, 1.24 if columns[0].title else 1]},
    )

"""A figure in words, for those who cannot see it."""

import html
import re

import numpy as np

from mlpviz.figures.style import Figure, Trace
from mlpviz.text import _, short

_MAX_PARTS = 24


def in_words(figure: Figure) -> str:
    """Its axes' titles, and what each named trace does."""
    axes = [part for name, part in figure["layout"].items() if name[1:5] == "axis"]
    parts = [axis["title"]["text"] for axis in axes if "title" in axis]
    parts += [_described(trace) for trace in figure["data"]]
    text = "; ".join(list(filter(None, parts))[:_MAX_PARTS])
    return html.unescape(re.sub("<br>", ", ", text))


def _described(trace: Trace) -> str:
    if summary := trace.get("meta"):
        return str(summary)
    values = np.asarray(
        trace.get("customdata" if trace["type"] == "heatmap" else "y", trace.get("z", ())),
        dtype=float,
    )
    if not (values := values[np.isfinite(values)]).size:
        return ""
    if trace["type"] in ("heatmap", "bar"):
        return _(
            "values from {low} to {high}", low=short(values.min(), 3), high=short(values.max(), 3)
        )
    if not (name := trace.get("name")):
        return ""
    if trace["mode"] == "markers" and "error_y" not in trace:
        return _("{name}: {count:,} points", name=name, count=len(values))
    first, last, low, high = (
        short(x, 3) for x in (values[0], values[-1], values.min(), values.max())
    )
    return _(
        "{name} goes from {first} to {last}, between {low} and {high}",
        name=name,
        first=first,
        last=last,
        low=low,
        high=high,
    )

"""What the stage shows all through a run: its backdrop, titles, legend and tools."""

import zlib
from typing import Any

from mlpviz.analysis.plane import MOST_PIECES
from mlpviz.data.dataset import takes_drawn_points
from mlpviz.experiment.limits import MOST_HIDDEN_LAYERS
from mlpviz.figures import style
from mlpviz.network.losses import LOSSES
from mlpviz.text import _, short
from mlpviz.ui.wire import pack
from mlpviz.views.data_plot import DataPlot
from mlpviz.views.frames import Camera

_MOST_LEGEND_CLASSES = 10


def describe_scenery(camera: Camera) -> dict[str, Any]:
    plot = camera.plot
    experiment = plot.experiment
    return {
        "backdrop": (backdrop := pack(plot.backdrop)),
        "backdropName": zlib.crc32(backdrop),
        "title": _title(plot),
        "legend": _legend(plot),
        "columns": camera.cutout.describe(),
        "panels": list(camera.panels().items()),
        "tools": _tools(plot),
        "regions": plot.kind == "plane" and experiment.dataset.classes > 0,
        "loss": LOSSES[experiment.loss].label,
        "classes": experiment.dataset.classes > 0,
        "tested": len(experiment.dataset.test) > 0,
        "growable": len(experiment.hidden) < MOST_HIDDEN_LAYERS,
        "untrainable": experiment.why_untrainable,
        "colours": {"positive": style.BLUE, "negative": style.ORANGE},
    }


def _title(plot: DataPlot) -> str:
    dataset = plot.experiment.dataset
    if plot.kind == "plane":
        return _("Decision boundary") if dataset.classes else _("Fitted surface")
    titles = {"line": _("Fitted curve"), "fit": _("Predicted against true")}
    return titles.get(
        plot.kind, _("{count:,} inputs, projected to 2", count=len(dataset.input_names))
    )


def _legend(plot: DataPlot) -> list[dict[str, str]]:
    """Entries have a `text`, and a `symbol` and `colour` where they have a mark."""
    dataset = plot.experiment.dataset
    names = dataset.raw.class_names if dataset.classes <= _MOST_LEGEND_CLASSES else ()
    entries = [
        {
            "text": name[:16],
            "symbol": style.class_symbol(label),
            "colour": style.class_colour(label),
        }
        for label, name in enumerate(names)
    ]
    if span := plot.value_span:
        lowest = style.ORANGE if span[0] < 0 else style.faded(style.BLUE, 0.15)
        entries.append({"text": short(span[0], 3), "symbol": "square", "colour": lowest})
        entries.append({"text": short(span[1], 3), "symbol": "square", "colour": style.BLUE})
    if len(dataset.test):
        mark = "circle-open" if dataset.classes else "diamond" if span else "diamond-open"
        entries.append({"text": _("test"), "symbol": mark, "colour": style.GREY})
    if dataset.classes:
        entries.append({"text": _("wrong"), "symbol": "circle-open", "colour": style.RED})
    if (
        plot.kind == "line"
        and plot.experiment.hidden
        and plot.experiment.objective.out == "identity"
    ):
        count = min(MOST_PIECES, plot.experiment.hidden[-1])
        text = _(
            "thin lines: what {shown} of {count} neurons add",
            shown=count,
            count=plot.experiment.hidden[-1],
        )
        entries.append({"text": text})
    if len(plot.rows) < len(dataset.raw.rows):
        entries.append(
            {
                "text": _(
                    "{shown:,} of {count:,} points",
                    shown=len(plot.rows),
                    count=len(dataset.raw.rows),
                )
            }
        )
    return entries


def _tools(plot: DataPlot) -> list[tuple[str, str]]:
    """What a click on the plot may do, the first being the default."""
    dataset = plot.experiment.dataset
    if not takes_drawn_points(dataset.raw):
        return []
    adding = [
        (str(label), _("Add class {name}", name=name[:16]))
        for label, name in enumerate(dataset.raw.class_names[:_MOST_LEGEND_CLASSES])
    ] or [("0", _("Add points"))]
    looking, erasing = [("", _("Draw points…"))], [("erase", _("Remove points"))]
    return adding + erasing if plot.experiment.data == "blank" else looking + adding + erasing

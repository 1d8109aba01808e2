"""A gate's diagram, truth table and planes."""

from dataclasses import dataclass

from mlpviz.analysis.plane import to_numpy
from mlpviz.experiment.settings import Experiment
from mlpviz.figures import style
from mlpviz.figures.diagram import Column, diagram_figure
from mlpviz.figures.style import Figure
from mlpviz.network.forward import signals
from mlpviz.text import _, short
from mlpviz.training.jobs import Job
from mlpviz.training.run import Run
from mlpviz.views.anatomy import Table
from mlpviz.views.data_plot import DataPlot
from mlpviz.views.hidden_space import hidden_space_figure

_PLOT_HEIGHT = 450


@dataclass(frozen=True, eq=False)
class GateView:
    diagram: Figure
    truth_table: Table
    right: int
    boundary: Figure
    hidden_plane: Figure | None


def view_gate(experiment: Experiment, name: str) -> Job[GateView]:
    """`name` is the single gate's. With a hidden layer, the gates are NAND, OR and AND."""
    run = Run(experiment)
    moment, plot = (yield from run.seek(0)), DataPlot(experiment)
    rows, targets = run.train.inputs.tolist(), run.train.labels
    assert targets is not None
    passed = list(signals(moment.layers, run.train.inputs))
    right = experiment.objective.predict(passed[-1]) == targets
    gates = [["NAND", "OR"], ["AND"]] if experiment.hidden else [[name]]
    heading = [
        "x₁",
        "x₂",
        *(gates[0] if experiment.hidden else []),
        _("Sum"),
        _("Output"),
        _("Wanted"),
        "",
    ]
    table = [
        [
            *map(short, rows[row] + (passed[0].post[row].tolist() if experiment.hidden else [])),
            short(passed[-1].pre[row].item()),
            short(passed[-1].post[row].item(), 3),
            str(targets[row].item()),
            "✓" if right[row] else "✗",
        ]
        for row in range(4)
    ]
    columns = [Column("", ["x₁", "x₂"], [])] + [
        Column("", labels, [], to_numpy(layer.weight), to_numpy(layer.bias))
        for labels, layer in zip(gates, moment.layers, strict=True)
    ]
    boundary, hidden_plane = (yield from plot.figure(moment)), None
    boundary["layout"] = boundary["layout"] | {"height": _PLOT_HEIGHT}
    boundary["layout"]["yaxis"] = boundary["layout"]["yaxis"] | {"constraintoward": "top"}
    if experiment.hidden:
        hidden_plane = yield from hidden_space_figure(
            plot, moment, 1, grid=experiment.act != ("step",), bounds=experiment.dataset.bounds
        )
        _label_hidden_plane(hidden_plane, rows, passed[0].post.tolist())
    return GateView(
        diagram_figure(columns, 290 if experiment.hidden else 240),
        (heading, table),
        int(right.sum()),
        boundary,
        hidden_plane,
    )


def _label_hidden_plane(figure: Figure, rows: list[list[float]], places: list[list[float]]) -> None:
    """Names each point by its inputs. Rows that land together share a label."""
    names: dict[tuple[float, float], list[str]] = {}
    for (x1, x2), (x, y) in zip(rows, places, strict=True):
        names.setdefault((round(x, 1), round(y, 1)), []).append(f"({x1:.0f}, {x2:.0f})")
    layout = figure["layout"]
    layout["annotations"] = [
        style.note(" ".join(texts), x, y, xref="x", yref="y", yshift=20)
        for (x, y), texts in names.items()
    ]
    layout["height"] = _PLOT_HEIGHT
    layout["xaxis"]["title"]["text"] = _("NAND's output")
    layout["yaxis"]["title"]["text"] = _("OR's output")
    layout["yaxis"] |= {"scaleanchor": "x", "constrain": "domain", "constraintoward": "top"}

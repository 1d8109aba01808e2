"""What a hand on the stage can do to the run."""

from collections.abc import Mapping

from mlpviz.data.dataset import takes_drawn_points
from mlpviz.data.settings import Bounds
from mlpviz.experiment import drawing, layer_edits
from mlpviz.experiment.keys import MAX_SEED
from mlpviz.experiment.values import cleaned, real, whole
from mlpviz.ui.shell.visitor import Visitor

# The control that a link must show for each command.
_NEEDS = dict.fromkeys(("weight", "bias", "mute"), "edits") | {"new-weights": "seed"}
_NEEDS |= dict.fromkeys(("widen", "narrow", "remove-layer", "add-layer"), "hidden")
_NEEDS |= dict.fromkeys(("add-point", "remove-point"), "drawing")


def perform(visitor: Visitor, command: Mapping[str, str], bounds: Bounds) -> None:
    """`bounds` are the main plot's, on which points are drawn."""
    experiment = visitor.experiment
    if (needed := _NEEDS.get(command.get("kind", ""))) and not visitor.view.shows(needed):
        return

    def index(name: str) -> int:
        return whole(0, 10**6)(command.get(name, ""))

    def number(name: str) -> float:
        return real()(cleaned(command.get(name, "")))

    with visitor.refusing():
        match command.get("kind"):
            case "weight":
                visitor.edit(
                    "w", (index("layer"), index("neuron"), index("input")), number("value")
                )
            case "bias":
                visitor.edit("b", (index("layer"), index("neuron")), number("value"))
            case "mute":
                place = (index("layer"), index("neuron"))
                visitor.edit("mute", place, place not in experiment.muted_at(visitor.step))
            case "widen" | "narrow" as kind if index("layer") < len(experiment.hidden):
                width = experiment.hidden[index("layer")] + (1 if kind == "widen" else -1)
                visitor.change(
                    layer_edits.with_layer_value(
                        experiment, "hidden", index("layer"), str(max(1, width))
                    )
                )
            case "remove-layer":
                visitor.change(layer_edits.without_layer(experiment, index("layer")))
            case "add-layer":
                visitor.change(layer_edits.with_another_layer(experiment))
            case "new-weights":
                seed = (experiment.seed + 1) % (MAX_SEED + 1)
                visitor.change({"seed": str(seed), "weights": "", "model": ""})
            case "add-point" if takes_drawn_points(experiment.dataset.raw):
                visitor.change(
                    drawing.with_point(experiment, number("x"), number("y"), index("label"), bounds)
                )
            case "remove-point" if takes_drawn_points(experiment.dataset.raw):
                visitor.change(drawing.without_point(experiment, number("x"), number("y"), bounds))
            case "undo":
                visitor.undo()
            case "stop-seeking":
                visitor.stop_seeking()

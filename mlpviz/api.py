"""mlpviz from Python: `run` or `sweep` a link, or `inspect` a module of your own."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from mlpviz.analysis.diagnosis import diagnose
from mlpviz.analysis.findings import Finding, layer_findings
from mlpviz.analysis.layers import LayerReport, Report, measure_layers
from mlpviz.analysis.modules import read_module
from mlpviz.analysis.summary import finite_or_none, summarize
from mlpviz.experiment.keys import Setting, read_key
from mlpviz.experiment.limits import MAX_SAMPLE_ROWS, MAX_SEEDS
from mlpviz.experiment.link import Link, upload_notes
from mlpviz.experiment.values import whole
from mlpviz.experiment.view import VIEW_KEYS
from mlpviz.figures.style import Figure
from mlpviz.files.exports import export_for
from mlpviz.files.opening import Where, open_source
from mlpviz.lazy import lazy
from mlpviz.network.losses import Objective
from mlpviz.text import InputError, quoted
from mlpviz.training.devices import THREADS, choose_device
from mlpviz.training.examples import Examples, fixed_sample
from mlpviz.training.jobs import finish
from mlpviz.training.run import Moment, Run, SavedState
from mlpviz.training.sweep import sweep as sweep_seeds
from mlpviz.views.overview import layer_figures, run_figures

if TYPE_CHECKING:
    import plotly.graph_objects as go


@contextmanager
def _like_the_page() -> Iterator[None]:
    """The page's thread count and autograd state, whatever the caller's are."""
    threads = torch.get_num_threads()
    torch.set_num_threads(THREADS)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _as_plotly(figures: Mapping[str, Figure]) -> dict[str, "go.Figure"]:
    import plotly.graph_objects as go

    return {
        name: go.Figure(figure).update_layout(template="none") for name, figure in figures.items()
    }


class Inspection:
    """What `inspect` found in a module.

    `layers` has a report for each linear layer, and `findings` runs from the worst.
    """

    def __init__(self, report: Report, findings: list[Finding]) -> None:
        self._report = report
        self.layers: list[LayerReport] = report.layers
        self.findings = findings

    @lazy
    def figures(self) -> dict[str, "go.Figure"]:
        return _as_plotly(layer_figures(self._report))


class Result(Inspection):
    """A run at one epoch. `summary` is what `mlpviz run --json` prints."""

    def __init__(self, moment: Moment, notes: list[str]) -> None:
        self._moment, self._diagnosis = moment, finish(diagnose(moment))
        super().__init__(self._diagnosis.report, self._diagnosis.findings)
        self.summary: dict[str, Any] = summarize(moment, self._diagnosis) | {"notes": notes}

    @lazy
    def figures(self) -> dict[str, "go.Figure"]:
        with _like_the_page():
            return _as_plotly(finish(run_figures(self._moment, self._diagnosis)))

    def export(self, path: Where) -> None:
        """The file's ending chooses what is written, as for `mlpviz export`."""
        with _like_the_page():
            content = finish(export_for(Path(path)).write(self._moment))
        try:
            Path(path).write_bytes(content)
        except OSError as error:
            raise InputError(
                "{name} cannot be written: {why}.", name=quoted(str(path), 200), why=error.strerror
            ) from None


def _notes(link: Link) -> list[str]:
    reason = link.experiment.why_untrainable if link.step else None
    return [str(note) for note in [*link.notes, *upload_notes(link.experiment), reason] if note]


def _open(
    link: Where,
    epochs: int | str | None,
    table: Where | None,
    target: str | int | None,
    weights: Where | None,
) -> tuple[Link, SavedState | None]:
    opened, saved = open_source(link, table, target, weights)
    if epochs is not None:
        epoch = read_key("epochs", str(epochs), {"epochs": VIEW_KEYS["epoch"]})
        opened.view = replace(opened.view, epoch=epoch, step=0)
    return opened, saved


def run(
    link: Where = "",
    epochs: int | str | None = None,
    *,
    table: Where | None = None,
    target: str | int | None = None,
    weights: Where | None = None,
    device: str = "auto",
    on_progress: Callable[[float], None] | None = None,
) -> Result:
    """Trains a link, or a run file, to `epochs`: by default the link's own epoch, else 0."""
    with _like_the_page():
        opened, saved = _open(link, epochs, table, target, weights)
        training = Run(opened.experiment, choose_device(device, opened.experiment), saved=saved)
        return Result(finish(training.seek(opened.step), on_progress), _notes(opened))


def sweep(
    link: Where,
    seeds: int | str,
    epochs: int | str | None = None,
    *,
    table: Where | None = None,
    target: str | int | None = None,
    weights: Where | None = None,
    device: str = "auto",
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, Any]:
    """Trains seeds 0 to `seeds` - 1 together, and gives what `mlpviz sweep --json` prints."""
    count = read_key("seeds", str(seeds), {"seeds": Setting(whole(1, MAX_SEEDS))})
    with _like_the_page():
        opened, _saved = _open(link, epochs, table, target, weights)
        chosen = choose_device(device, opened.experiment, count)
        job = sweep_seeds(opened.experiment, count, [opened.step], chosen)
        outcome = finish(job, on_progress)
    runs = [{"seed": seed, **outcome.scores_of(seed)._asdict()} for seed in range(count)]
    return {"runs": finite_or_none(runs), "notes": _notes(opened)}


def inspect(module: nn.Module, inputs: Tensor, targets: Tensor | None = None) -> Inspection:
    """Measures a copy of the module on at most 1,000 rows, so the module stays as it was.

    Whole-number targets are classes, for cross-entropy; others are amounts, for squared error.
    """
    if not len(inputs) or (targets is not None and len(targets) != len(inputs)):
        raise InputError("Give at least one row, and as many targets as rows.")
    with _like_the_page():
        rows = fixed_sample(len(inputs), MAX_SAMPLE_ROWS)
        layers, seen = read_module(module, inputs.cpu()[rows])
        outputs, examples = len(layers[-1].bias), Examples(seen, None, None)
        objective = Objective("mse", layers[-1].activation, 0)
        if targets is not None:
            targets = targets.detach().cpu()[rows].reshape(len(rows), -1)
            if not targets.is_floating_point():
                # Two logits for two classes are a softmax like any other, so they count as more.
                objective = Objective(
                    "cross_entropy", objective.out, 2 if outputs == 1 else max(3, outputs)
                )
                targets = targets[:, 0].long()
            in_range = (
                targets.min() >= 0 and targets.max() < max(2, outputs)
                if objective.classes
                else targets.shape[1] == outputs
            )
            if not in_range:
                raise InputError(
                    "The targets do not fit the module's {count} outputs.", count=outputs
                )
            examples = Examples(
                seen, objective.encode(targets, seen.dtype), targets if objective.classes else None
            )
        report = finish(measure_layers(layers, objective, examples))
        return Inspection(report, layer_findings(report))

"""Predictions as people read them: residuals, the worst rows, a single answer."""

import torch

from mlpviz.analysis.plane import to_numpy
from mlpviz.analysis.predictions import Predictions, in_training
from mlpviz.data.dataset import bounds_around
from mlpviz.experiment.settings import Experiment
from mlpviz.figures import boundary
from mlpviz.figures.style import Figure, plain
from mlpviz.text import _, percent, short
from mlpviz.training.examples import fixed_sample
from mlpviz.training.run import Moment
from mlpviz.views.anatomy import Table
from mlpviz.views.data_plot import MAX_POINTS

_WORST_ROWS, _INPUTS_SHOWN = 8, 3


def answer(experiment: Experiment, predicted: Predictions, row: int) -> str:
    readings = predicted.readings[row]
    if predicted.classes is None:
        return ", ".join(short(value) for value in readings[:8].tolist())
    label = int(predicted.classes[row])
    name = experiment.dataset.raw.class_names[label]
    probability = (
        readings[label] if len(readings) > 1 else readings[0] if label else 1 - readings[0]
    )
    return f"{name} ({percent(probability.item())})" if experiment.loss == "cross_entropy" else name


def worst_rows(moment: Moment, predicted: Predictions) -> Table:
    dataset, trained = moment.experiment.dataset, in_training(moment)
    raw = dataset.raw
    assert predicted.losses is not None and raw.targets is not None
    heading = [_("Row"), _("Split"), _("True"), _("Predicted"), _("Loss")]
    return heading + [name[:16] for name in raw.column_names[:_INPUTS_SHOWN]], [
        [
            f"{dataset.row_numbers[row].item():,}",
            _("training") if trained[row] else _("test"),
            raw.class_names[raw.targets[row]]
            if dataset.classes
            else ", ".join(map(short, raw.targets[row, :8].tolist())),
            answer(moment.experiment, predicted, row),
            short(predicted.losses[row].item(), 3),
            *map(short, raw.rows[row, :_INPUTS_SHOWN].tolist()),
        ]
        for row in predicted.losses.topk(min(_WORST_ROWS, len(raw.rows))).indices.tolist()
    ]


def residual_figure(moment: Moment, predicted: Predictions) -> Figure:
    raw = moment.experiment.dataset.raw
    assert raw.targets is not None
    rows, name = fixed_sample(len(raw.rows), MAX_POINTS), plain(raw.target_name)
    values = predicted.readings[rows, 0]
    xy = torch.stack([values, raw.targets[rows, 0] - values], dim=1)
    traces = boundary.point_traces(
        boundary.Points(to_numpy(xy), None, in_training(moment)[rows].numpy())
    )
    part = _(" ({shown:,} of {count:,} rows)", shown=len(rows), count=len(raw.rows)) * (
        len(rows) < len(raw.rows)
    )
    titles = (_("Predicted {name}", name=name) + part, _("True minus predicted"))
    figure = boundary.plane_figure(
        [trace | {"showlegend": True} for trace in traces],
        titles,
        bounds_around(xy.nan_to_num(0, 0, 0)),
    )
    figure["layout"]["showlegend"] = True
    return figure

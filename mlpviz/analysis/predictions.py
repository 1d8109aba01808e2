"""What a network answers for each row, in the data's own terms."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mlpviz.analysis.plane import as_inputs, outputs_for, readings
from mlpviz.training.examples import examples_of
from mlpviz.training.jobs import Job
from mlpviz.training.run import Moment


@dataclass(frozen=True, eq=False)
class Predictions:
    """The network's answers for some rows.

    `readings` are probabilities from 0 to 1, or values in the target's units: (rows, outputs).
    """

    readings: Tensor
    classes: Tensor | None
    losses: Tensor | None = None


def predict(moment: Moment, rows: Tensor | None = None) -> Job[Predictions]:
    """For `rows` in the data's own units, or else for all its rows in their own order."""
    experiment, objective, targets = moment.experiment, moment.experiment.objective, None
    if rows is None:
        examples = examples_of(experiment, slice(None), moment.run.device)
        inputs, targets = examples.inputs, examples.targets
    else:
        inputs = as_inputs(experiment, rows, moment.run.device)
    output = yield from outputs_for(moment.layers, inputs)
    return Predictions(
        readings(experiment, output),
        objective.predict(output).cpu() if objective.classes else None,
        None if targets is None or not len(inputs) else objective.per_row(output, targets).cpu(),
    )


def in_training(moment: Moment) -> Tensor:
    dataset = moment.experiment.dataset
    return torch.isin(torch.arange(len(dataset.raw.rows)), dataset.train)

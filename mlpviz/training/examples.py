"""An experiment's rows as the network takes them, and how well a network does on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from mlpviz.experiment.settings import Experiment
from mlpviz.network.forward import forward
from mlpviz.network.losses import Objective
from mlpviz.network.parameters import Layer
from mlpviz.training.jobs import Job

_MULTIPLICATIONS_A_CHUNK = 500_000_000
_ACTIVATIONS_A_CHUNK = 2_000_000


@dataclass(frozen=True, eq=False)
class Examples:
    """`wanted` is what the loss compares with; `labels` are class numbers. Either may be absent."""

    inputs: Tensor
    wanted: Tensor | None
    labels: Tensor | None

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice | Tensor) -> "Examples":
        wanted, labels = (
            None if part is None else part[rows] for part in (self.wanted, self.labels)
        )
        return Examples(self.inputs[rows], wanted, labels)


def examples_of(experiment: Experiment, rows: Tensor | slice, device: str = "cpu") -> Examples:
    """The rows with these numbers."""
    dataset = experiment.dataset
    inputs = dataset.encode(dataset.raw.rows[rows]).to(experiment.dtype).to(device)
    if dataset.targets is None:
        return Examples(inputs, None, None)
    targets = dataset.targets[rows]
    wanted = experiment.objective.encode(targets, experiment.dtype).to(device)
    return Examples(inputs, wanted, targets.to(device) if dataset.classes else None)


def fixed_sample(count: int, most: int) -> Tensor:
    """Positions of at most `most` of `count` rows, in order, and the same every time."""
    order = torch.randperm(count, generator=torch.Generator().manual_seed(0))
    return order[:most].sort().values


def chunks(layers: Sequence[Layer], rows: int) -> Iterator[slice]:
    """Slices of rows small enough that one forward pass neither blocks the queue nor fills memory."""
    weights = sum(layer.weight.numel() for layer in layers)
    widest = max(layer.bias.numel() for layer in layers)
    size = max(16, min(_MULTIPLICATIONS_A_CHUNK // weights, _ACTIVATIONS_A_CHUNK // widest))
    return (slice(start, start + size) for start in range(0, rows, size))


class Scores(NamedTuple):
    """In evaluation mode and without penalties. None where there is nothing to score."""

    train_loss: float | None
    test_loss: float | None
    train_accuracy: float | None
    test_accuracy: float | None


def score(
    layers: Sequence[Layer], objective: Objective, train: Examples, test: Examples
) -> Job[list[Scores]]:
    """One entry for each seed, or a single one where the layers have no such dimension."""
    train_loss, train_accuracy = yield from _loss_and_accuracy(layers, objective, train)
    test_loss, test_accuracy = yield from _loss_and_accuracy(layers, objective, test)
    columns = (train_loss, test_loss, train_accuracy, test_accuracy)
    return [Scores(*row) for row in zip(*columns, strict=True)]


def _loss_and_accuracy(
    layers: Sequence[Layer], objective: Objective, examples: Examples
) -> Job[tuple[Sequence[float | None], Sequence[float | None]]]:
    seeds = layers[0].bias.shape[:-1]
    absent = [None] * seeds.numel()
    if examples.wanted is None or not len(examples):
        return absent, absent
    losses, hits = [], []
    for rows in chunks(layers, len(examples)):
        output, wanted = forward(layers, examples.inputs[rows]), examples.wanted[rows]
        losses.append(objective.per_row(output, wanted.expand(*seeds, *wanted.shape)))
        if examples.labels is not None:
            hits.append(objective.predict(output) == examples.labels[rows])
        yield None
    return _means(losses), _means(hits) if hits else absent


def _means(parts: list[Tensor]) -> list[float]:
    whole = parts[0] if len(parts) == 1 else torch.cat(parts, dim=-1)
    sums = whole.cpu().sum(dim=-1, dtype=torch.float64).view(-1).tolist()
    return [total / whole.shape[-1] for total in sums]

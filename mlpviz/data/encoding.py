"""From a row in its own units to a network's inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Feature:
    """An input made from the two coordinates of a point. `label` is a template over their names."""

    label: str
    compute: Callable[[Tensor, Tensor], Tensor]
    code: str


FEATURES = {
    "x": Feature("{0}", lambda x, y: x, "x"),
    "y": Feature("{1}", lambda x, y: y, "y"),
    "x2": Feature("{0}²", lambda x, y: x * x, "x * x"),
    "y2": Feature("{1}²", lambda x, y: y * y, "y * y"),
    "xy": Feature("{0}·{1}", lambda x, y: x * y, "x * y"),
    "sinx": Feature("sin {0}", lambda x, y: x.sin(), "x.sin()"),
    "siny": Feature("sin {1}", lambda x, y: y.sin(), "y.sin()"),
}


def expand_features(rows: Tensor, features: tuple[str, ...]) -> Tensor:
    """(rows, 2) to (rows, features). Rows of any other width have no features to choose."""
    if features == ("x", "y"):
        return rows
    return torch.stack([FEATURES[name].compute(*rows.unbind(dim=1)) for name in features], dim=1)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Subtracts a centre from each column and divides by its spread."""

    centre: Tensor
    spread: Tensor

    @classmethod
    def fitted(cls, training_rows: Tensor) -> "Scaler":
        spread, centre = torch.std_mean(training_rows, dim=0, correction=0)
        return cls(centre, torch.where(spread > 0, spread, 1))

    def apply(self, rows: Tensor) -> Tensor:
        return (rows - self.centre) / self.spread

    def undo(self, rows: Tensor) -> Tensor:
        return rows * self.spread + self.centre

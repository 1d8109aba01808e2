"""Adding and removing points by hand, as the link text that does it."""

import math

import torch

from mlpviz.experiment.settings import Experiment
from mlpviz.experiment.values import write_list, write_matrix

_REACH = 0.04  # of the plot's width: how near a click must come to a point


def _rounded(value: float, span: tuple[float, float]) -> float:
    """As fine as a pointer is, which keeps the link short."""
    return round(value, 3 - math.ceil(math.log10(span[1] - span[0])))


def with_point(
    experiment: Experiment, x: float, y: float, label: int, spans: tuple[tuple[float, float], ...]
) -> dict[str, str]:
    point = (_rounded(x, spans[0]), _rounded(y, spans[1]))
    return {
        "add": write_matrix(
            [*experiment.add, (*point, label) if experiment.dataset.classes else point]
        )
    }


def without_point(
    experiment: Experiment, x: float, y: float, spans: tuple[tuple[float, float], ...]
) -> dict[str, str]:
    """Removes the nearest point, if one is near."""
    raw = experiment.dataset.raw
    if raw.targets is None or not len(raw.rows):
        return {}
    xy = raw.rows if raw.class_names else torch.cat([raw.rows, raw.targets], dim=1)
    widths = torch.tensor([high - low for low, high in spans])
    distance, nearest = ((xy - torch.tensor([x, y])) / widths).norm(dim=1).min(dim=0)
    if distance > _REACH:
        return {}
    row, originals = int(nearest), len(raw.rows) - len(experiment.add)
    if row >= originals:
        return {
            "add": write_matrix(p for i, p in enumerate(experiment.add) if i != row - originals)
        }
    number = row + 1
    for removed in experiment.remove:  # in rising order
        number += removed <= number
    return {"remove": write_list([*experiment.remove, number])}

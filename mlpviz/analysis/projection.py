"""Flat pictures of spaces with many dimensions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mlpviz.network.parameters import Layer


@dataclass(frozen=True, eq=False)
class Projection:
    """The two leading principal components of some rows.

    `directions` is (dimensions, 2). `shares` is the part of the variance along each.
    """

    centre: Tensor
    directions: Tensor
    shares: tuple[float, float]

    def __call__(self, points: Tensor) -> Tensor:
        return (points.cpu().float() - self.centre) @ self.directions


def _widest_directions(centred: Tensor) -> Tensor:
    """The two directions of most variance, by whichever Gram matrix is the smaller."""
    if centred.shape[1] <= len(centred):
        directions = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :2]
    else:
        directions = centred.T @ torch.linalg.eigh(centred @ centred.T).eigenvectors.flip(1)[:, :2]
    unit = torch.nn.functional.normalize(directions, dim=0)
    return torch.nn.functional.pad(unit, (0, 2 - unit.shape[1]))


def project(points: Tensor, anchor: Tensor, first: Tensor | None = None) -> Projection:
    """Principal components, or the direction `first` and the widest one across it.

    Each direction is turned to agree with `anchor`, a number a row, so it does not flip in play.
    """
    points = points.cpu().float().nan_to_num(0, 0, 0)
    centre = points.mean(dim=0)
    centred = points - centre
    centred = (centred / centred.abs().max().clamp(min=1e-30)).nan_to_num(0, 0, 0)
    if first is None:
        directions = _widest_directions(centred)
    else:
        unit = torch.nn.functional.normalize(first.cpu().float(), dim=0)
        across = _widest_directions(centred - (centred @ unit)[:, None] * unit)[:, 0]
        directions = torch.stack([unit, across], dim=1)
    along = centred @ directions
    signs = torch.where(anchor.cpu().float() @ along < 0, -1.0, 1.0)
    if first is not None:
        signs[0] = 1
    shares = along.square().sum(dim=0) / centred.square().sum().clamp(min=1e-30)
    return Projection(centre, directions * signs, (shares[0].item(), shares[1].item()))


def plain_view(width: int) -> Projection:
    """One or two dimensions as they are."""
    return Projection(torch.zeros(width), torch.eye(width, 2), (1.0, 0.0))


def deciding_line(output: Layer, view: Projection, level: float) -> tuple[float, float, float]:
    """(a, b, c) with a·x + b·y + c = 0 where a single output's sum is `level`.

    It is exact where the view holds the whole of the output's weight vector.
    """
    weight = output.weight[0].cpu().float()
    a, b = (weight @ view.directions).tolist()
    return a, b, (weight @ view.centre).item() + output.bias[0].item() - level

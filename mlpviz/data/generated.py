"""Data made from a seed. Each function needs only `torch` and `math`: exports quote them.

They return rows of shape (points, inputs), and class numbers or one target a row.
"""

import math

import torch
from torch import Generator, Tensor


def xor(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Four clouds; class 1 where the signs differ."""
    corners = torch.tensor([[-1.5, -1.5], [-1.5, 1.5], [1.5, 1.5], [1.5, -1.5]])
    rows = corners[torch.arange(points) % 4] + 0.42 * torch.randn(points, 2, generator=generator)
    labels = (rows[:, 0] * rows[:, 1] < 0).long()
    return rows + noise * torch.randn(points, 2, generator=generator), labels


def circle(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """A disc of class 1 inside a ring of class 0."""
    labels = torch.arange(points) % 2
    depth, turn = torch.rand(2, points, generator=generator)
    radius = torch.where(labels == 1, 1.25 * depth.sqrt(), 1.85 + 0.8 * depth)
    angle = 2 * math.pi * turn
    rows = radius[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
    return rows + noise * torch.randn(points, 2, generator=generator), labels


def gauss(points: int, classes: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """One round blob for each class, evenly spaced on a circle."""
    labels = torch.arange(points) % classes
    angle = 2 * math.pi * labels / classes + 1.25 * math.pi
    radius = min(1.5 + 0.1 * classes, 2.3)
    spread = math.hypot(min(0.55, 2 / classes), noise)
    centres = radius * torch.stack([angle.cos(), angle.sin()], dim=1)
    return centres + spread * torch.randn(points, 2, generator=generator), labels


def spiral(points: int, classes: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """One arm for each class."""
    labels = torch.arange(points) % classes
    along = torch.rand(points, generator=generator) ** 0.75
    angle = 2 * math.pi * (3 * along + labels) / classes
    rows = (0.25 + 2.5 * along)[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
    return rows + math.hypot(0.04, noise) * torch.randn(points, 2, generator=generator), labels


def moons(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Two half circles that reach into each other."""
    labels = torch.arange(points) % 2
    angle = math.pi * torch.rand(points, generator=generator)
    upper = 1.7 * torch.stack([angle.cos() - 0.5, angle.sin() - 0.25], dim=1)
    rows = upper * (1 - 2 * labels)[:, None]
    return rows + math.hypot(0.15, noise) * torch.randn(points, 2, generator=generator), labels


def checkerboard(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Four by four squares of alternating class, with a gap between them."""
    square = torch.stack([torch.arange(points) % 4, torch.arange(points) // 4 % 4], dim=1)
    rows = 1.45 * (square - 1.5) + 1.1 * (torch.rand(points, 2, generator=generator) - 0.5)
    return rows + noise * torch.randn(points, 2, generator=generator), square.sum(dim=1) % 2


def slope(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """A tilted plane to fit."""
    rows = 5.6 * torch.rand(points, 2, generator=generator) - 2.8
    height = 0.25 * rows[:, 0] + 0.1 * rows[:, 1]
    return rows, height + noise * torch.randn(points, generator=generator)


def hills(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Hills and hollows to fit."""
    rows = 5.6 * torch.rand(points, 2, generator=generator) - 2.8
    height = torch.cos(1.2 * rows[:, 0]) * torch.sin(rows[:, 1])
    return rows, height + noise * torch.randn(points, generator=generator)


def curve(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """A wavy curve of one input to fit."""
    rows = 5.6 * torch.rand(points, 1, generator=generator) - 2.8
    height = 0.7 * torch.sin(2 * rows[:, 0]) + 0.15 * rows[:, 0]
    return rows, height + noise * torch.randn(points, generator=generator)


def normal(points: int, inputs: int, classes: int, generator: Generator) -> tuple[Tensor, Tensor]:
    """Rows from N(0, 1), with labels that have nothing to do with them."""
    rows = torch.randn(points, inputs, generator=generator)
    return rows, torch.randint(0, classes, (points,), generator=generator)


def uniform(points: int, inputs: int, classes: int, generator: Generator) -> tuple[Tensor, Tensor]:
    """Rows from U[0, 1), with labels that have nothing to do with them."""
    rows = torch.rand(points, inputs, generator=generator)
    return rows, torch.randint(0, classes, (points,), generator=generator)


# TensorFlow Playground's sets, by its recipe and at its scale, so that its links mean the same.


def tf_circle(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """A disc in a ring. Noise labels a shifted copy of each point."""
    depth, turn = torch.rand(2, points, generator=generator)
    radius = torch.where(torch.arange(points) % 2 == 1, 2.5 * depth, 3.5 + 1.5 * depth)
    angle = 2 * math.pi * turn
    rows = radius[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
    shifted = rows + noise * (10 * torch.rand(points, 2, generator=generator) - 5)
    return rows, (shifted.norm(dim=1) < 2.5).long()


def tf_xor(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Four squares; class 1 where the signs agree. Noise labels a shifted copy of each point."""
    rows = 10 * torch.rand(points, 2, generator=generator) - 5
    rows = rows + 0.3 * rows.sign()
    shifted = rows + noise * (10 * torch.rand(points, 2, generator=generator) - 5)
    return rows, (shifted.prod(dim=1) >= 0).long()


def tf_gauss(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Two blobs, at (2, 2) and (-2, -2)."""
    labels = torch.arange(points) % 2
    spread = math.sqrt(0.5 + 7 * noise)
    return (4 * labels - 2)[:, None] + spread * torch.randn(points, 2, generator=generator), labels


def tf_spiral(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Two arms of one and three quarter turns."""
    labels = torch.arange(points) % 2
    along = (torch.arange(points) // 2) / (points / 2)
    angle = 3.5 * math.pi * along + math.pi * (1 - labels)
    rows = 5 * along[:, None] * torch.stack([angle.sin(), angle.cos()], dim=1)
    return rows + noise * (2 * torch.rand(points, 2, generator=generator) - 1), labels


def tf_plane(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """The plane (x + y) / 10. Noise takes the height of a shifted copy of each point."""
    rows, shift = 12 * torch.rand(2, points, 2, generator=generator) - 6
    return rows, (rows + noise * shift).sum(dim=1) / 10


def tf_cones(points: int, noise: float, generator: Generator) -> tuple[Tensor, Tensor]:
    """Six cones of alternating sign. Noise takes the height of a shifted copy of each point."""
    rows, shift = 12 * torch.rand(2, points, 2, generator=generator) - 6
    centres = torch.tensor([[x, y] for y in (2.5, -2.5) for x in (-4.0, 0.0, 4.0)])
    distance, nearest = ((rows + noise * shift)[:, None] - centres).norm(dim=2).min(dim=1)
    return rows, (1 - 2 * (nearest % 2)) * (1 - distance / 2).clamp(min=0)

"""The table of initializers. Each draws the same numbers as its `torch.nn.init` counterpart."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from torch import Generator, Tensor
from torch.nn import init

from mlpviz.text import Message, exact


class Fans(NamedTuple):
    inputs: int
    outputs: int


class Distribution(NamedTuple):
    """What an initializer draws from.

    `fill` names a function of `torch.nn.init`, and `arguments` follow the tensor.
    """

    fill: str
    arguments: tuple[float, ...]
    mean: float
    variance: float


def _uniform(low: float, high: float) -> Distribution:
    return Distribution("uniform_", (low, high), (low + high) / 2, (high - low) ** 2 / 12)


def _normal(std: float) -> Distribution:
    return Distribution("normal_", (0.0, std), 0.0, std**2)


def _pytorch(fans: Fans) -> Distribution:
    return _uniform(-1 / math.sqrt(fans.inputs), 1 / math.sqrt(fans.inputs))


def _scaled_uniform(std: float) -> Distribution:
    return _uniform(-math.sqrt(3) * std, math.sqrt(3) * std)


@dataclass(frozen=True)
class Initializer:
    """A way to draw starting weights.

    `arguments` maps the numbers that follow its name in a link to typical values. `code` is its
    call in `torch.nn.init`, for the tensor `t` of a layer with `n` inputs.
    """

    label: Message
    distribution: Callable[..., Distribution]
    code: str
    arguments: dict[str, float]
    optional: bool = False
    for_bias: bool = False


def _with_gain(
    label: Message, code: str, distribution: Callable[[Fans, float], Distribution]
) -> Initializer:
    return Initializer(
        label, lambda fans, gain=1.0: distribution(fans, gain), code, {"GAIN": 1}, optional=True
    )


INITIALIZERS = {
    "pytorch": Initializer(
        Message("PyTorch default"),
        _pytorch,
        "uniform_({t}, -({n} ** -0.5), {n} ** -0.5)",
        {},
        for_bias=True,
    ),
    "xavier_normal": _with_gain(
        Message("Xavier normal"),
        "xavier_normal_({t}, gain={0})",
        lambda fans, gain: _normal(gain * math.sqrt(2 / sum(fans))),
    ),
    "xavier_uniform": _with_gain(
        Message("Xavier uniform"),
        "xavier_uniform_({t}, gain={0})",
        lambda fans, gain: _scaled_uniform(gain * math.sqrt(2 / sum(fans))),
    ),
    "he_normal": _with_gain(
        Message("He normal"),
        "normal_({t}, std={0} * math.sqrt(2 / {n}))",
        lambda fans, gain: _normal(gain * math.sqrt(2 / fans.inputs)),
    ),
    "he_uniform": _with_gain(
        Message("He uniform"),
        "uniform_({t}, a=-{0} * math.sqrt(6 / {n}), b={0} * math.sqrt(6 / {n}))",
        lambda fans, gain: _scaled_uniform(gain * math.sqrt(2 / fans.inputs)),
    ),
    "lecun_normal": _with_gain(
        Message("LeCun normal"),
        "normal_({t}, std={0} * math.sqrt(1 / {n}))",
        lambda fans, gain: _normal(gain / math.sqrt(fans.inputs)),
    ),
    "orthogonal": _with_gain(
        Message("Orthogonal"),
        "orthogonal_({t}, gain={0})",
        lambda fans, gain: Distribution("orthogonal_", (gain,), 0.0, gain**2 / max(fans)),
    ),
    "normal": Initializer(
        Message("Normal"),
        lambda fans, std: _normal(std),
        "normal_({t}, std={0})",
        {"STD": 1},
        for_bias=True,
    ),
    "uniform": Initializer(
        Message("Uniform"),
        lambda fans, low, high: _uniform(low, high),
        "uniform_({t}, {0}, {1})",
        {"LOW": -1, "HIGH": 1},
        for_bias=True,
    ),
    "constant": Initializer(
        Message("Constant"),
        lambda fans, value: Distribution("constant_", (value,), value, 0.0),
        "constant_({t}, {0})",
        {"V": 0},
        for_bias=True,
    ),
}


class Init(NamedTuple):
    """An initializer with its numbers: `uniform:0:1` is Init("uniform", (0, 1))."""

    name: str
    arguments: tuple[float, ...] = ()

    def __str__(self) -> str:
        return ":".join([self.name, *map(exact, self.arguments)])

    def distribution(self, fans: Fans) -> Distribution:
        return INITIALIZERS[self.name].distribution(fans, *self.arguments)

    def fill(self, tensor: Tensor, fans: Fans, *, generator: Generator) -> None:
        distribution = self.distribution(fans)
        seeded = {} if distribution.fill == "constant_" else {"generator": generator}
        getattr(init, distribution.fill)(tensor, *distribution.arguments, **seeded)


def usual_bias(weights: Init) -> Init:
    return weights if weights.name == "pytorch" else Init("constant", (0.0,))

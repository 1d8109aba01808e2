"""The table of optimizers: `torch.optim`'s rules and defaults, on one flat tensor.

One tensor makes an update a few calls however deep the network is, and calls are the cost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from mlpviz.text import Message


def _sgd(values: Tensor, gradient: Tensor, state: Sequence[Tensor], lr: float, step: int) -> None:
    values.add_(gradient, alpha=-lr)


def _momentum(
    values: Tensor, gradient: Tensor, state: Sequence[Tensor], lr: float, step: int
) -> None:
    values.add_(state[0].mul_(0.9).add_(gradient), alpha=-lr)


def _rmsprop(
    values: Tensor, gradient: Tensor, state: Sequence[Tensor], lr: float, step: int
) -> None:
    square = state[0].mul_(0.99).addcmul_(gradient, gradient, value=1 - 0.99)
    values.addcdiv_(gradient, square.sqrt().add_(1e-8), value=-lr)


def _adam(values: Tensor, gradient: Tensor, state: Sequence[Tensor], lr: float, step: int) -> None:
    mean = state[0].lerp_(gradient, 1 - 0.9)
    square = state[1].mul_(0.999).addcmul_(gradient, gradient, value=1 - 0.999)
    scale = square.sqrt().div_((1 - 0.999**step) ** 0.5).add_(1e-8)
    values.addcdiv_(mean, scale, value=-lr / (1 - 0.9**step))


def _adamw(values: Tensor, gradient: Tensor, state: Sequence[Tensor], lr: float, step: int) -> None:
    _adam(values.mul_(1 - lr * 0.01), gradient, state, lr, step)


@dataclass(frozen=True)
class Optimizer:
    """An update rule.

    `update` changes values and its own state in place; its steps count from 1.
    """

    label: Message
    update: Callable[[Tensor, Tensor, Sequence[Tensor], float, int], None]
    state_tensors: int
    code: str
    usual_lr: float


OPTIMIZERS = {
    "sgd": Optimizer(Message("SGD"), _sgd, 0, "SGD({})", 0.03),
    "momentum": Optimizer(Message("Momentum"), _momentum, 1, "SGD({}, momentum=0.9)", 0.003),
    "rmsprop": Optimizer(Message("RMSprop"), _rmsprop, 1, "RMSprop({})", 0.003),
    "adam": Optimizer(Message("Adam"), _adam, 2, "Adam({})", 0.003),
    "adamw": Optimizer(Message("AdamW"), _adamw, 2, "AdamW({})", 0.003),
}

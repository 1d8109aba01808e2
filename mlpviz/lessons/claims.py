"""The two things in a lesson that name figures: `{result.test_loss}` in a text, and a claim."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mlpviz.text import InputError, percent, quoted, short, translated

_NAME = r"[a-z_]\w*(?:\.\w+)+"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
QUANTITY = re.compile(rf"\{{({_NAME})(?::([1-9]))?\}}")
_SHARES = ("train_accuracy", "test_accuracy", "saturated", "dead", "share", "low", "high")

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": lambda a, b: math.isclose(a, b, rel_tol=1e-5),
    "!=": lambda a, b: not math.isclose(a, b, rel_tol=1e-5),
    "<": operator.lt,
    ">": operator.gt,
}
_CLAIM = re.compile(
    rf"({_NAME}) *({'|'.join(_COMPARISONS)}) *(?:({_NUMBER})|(?:({_NUMBER}) *\* *)?({_NAME}))"
)


@dataclass(frozen=True)
class Claim:
    """A figure compared with a number, or with that many times another figure."""

    text: str
    quantities: tuple[str, ...]
    comparison: str
    number: float

    def holds(self, values: Mapping[str, float]) -> bool:
        left, *right = (values[name] for name in self.quantities)
        wanted = self.number * math.prod(right)
        return not math.isnan(left + wanted) and _COMPARISONS[self.comparison](left, wanted)


def read_claim(text: str) -> Claim:
    if not (match := _CLAIM.fullmatch(text.strip())):
        raise InputError(
            "{text} is not a claim such as result.test_loss < 0.5 * start.test_loss.",
            text=quoted(text, 80),
        )
    left, comparison, number, factor, right = match.groups()
    return Claim(
        text, (left, right) if right else (left,), comparison, float(number or factor or 1)
    )


def filled(text: str, values: Mapping[str, float]) -> str:
    """The text in the reader's language, with its figures written as the pages write them."""

    def written(match: re.Match[str]) -> str:
        value = values[match[1]]
        if match[1].rpartition(".")[2] in _SHARES:
            return percent(value)
        return f"{value:,}" if isinstance(value, int) else short(value, int(match[2] or 4))

    return QUANTITY.sub(written, translated(text))

"""What Compare is asked to do: variants of a run, a setting to sweep, and what counts as success."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mlpviz.experiment.keys import SETTINGS, Setting, read_key
from mlpviz.experiment.limits import MAX_HIDDEN_LAYERS, MAX_WIDTH
from mlpviz.experiment.revise import revise
from mlpviz.experiment.settings import Experiment
from mlpviz.experiment.values import choice, items, real, whole, write_list
from mlpviz.network.optimizers import OPTIMIZERS
from mlpviz.text import InputError, Message, exact, quoted

Changes = tuple[tuple[str, str], ...]

# The data is not among them: a comparison is fair only on the same rows.
VARIED = tuple(key for key, setting in SETTINGS.items() if setting.varied)
MAX_VARIANTS = 3  # beside the run itself
MAX_SWEPT_VALUES = 12


def read_variants(text: str) -> tuple[Changes, ...]:
    """`lr=0.3|act=relu;init=he_normal` is two variants, the second with two changes."""
    if len(variants := [part for part in text.split("|") if part.strip()]) > MAX_VARIANTS:
        raise InputError("A run can have at most {most} variants.", most=MAX_VARIANTS)
    return tuple(tuple(dict(map(_read_change, part.split(";"))).items()) for part in variants)


def _read_change(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError("{text} is not a change such as lr=0.3.", text=quoted(text))
    name = choice(VARIED)(name.strip())
    value = read_key(name, value)
    return name, SETTINGS[name].write(value)


def write_variants(variants: tuple[Changes, ...]) -> str:
    return "|".join(";".join(map("=".join, changes)) for changes in variants)


def suggested_variant(base: Experiment, taken: tuple[Changes, ...] = ()) -> Changes:
    """A change that is usually worth seeing, and is not among those `taken`."""
    faster, slower = (exact(float(f"{(base.lr or 0.01) * by:.3g}")) for by in (10, 0.1))
    other_act = "tanh" if base.act == ("relu",) else "relu"
    offers = [("lr", faster), ("act", other_act), ("lr", slower), ("l2", "0.01"), ("batch", "2")]
    if base.lr > 10 * (usual := OPTIMIZERS[base.opt].usual_lr):
        offers[0] = ("lr", exact(usual))
    return next(
        (offer,) for offer in offers if (offer,) not in taken and (base.hidden or offer[0] != "act")
    )


@dataclass(frozen=True)
class Swept:
    """A quantity that Compare can sweep.

    `changes` gives the link text that sets a value. Without an `axis`, values are names.
    """

    label: Message
    key: Setting
    usual: str
    changes: Callable[[Experiment, str], dict[str, str]]
    axis: str | None = None


def _swept(key: str) -> Swept:
    setting = SETTINGS[key]
    return Swept(
        setting.label, setting, setting.swept, lambda _base, text: {key: text}, setting.axis
    )


SWEPT = {
    **{key: _swept(key) for key, setting in reversed(SETTINGS.items()) if setting.swept},
    "width": Swept(
        Message("Width"),
        Setting(whole(1, MAX_WIDTH)),
        "1,2,3,4,8,16",
        lambda base, text: {"hidden": write_list([text] * max(1, len(base.hidden)))},
        "log",
    ),
    "depth": Swept(
        Message("Depth"),
        Setting(whole(0, MAX_HIDDEN_LAYERS)),
        "0,1,2,3,4,6,8",
        lambda base, text: {"hidden": write_list([(*base.hidden, 4)[0]] * int(text))},
        "linear",
    ),
}


def read_values(text: str) -> tuple[str, ...]:
    if len(values := items(text)) > MAX_SWEPT_VALUES:
        raise InputError("A sweep has at most {most} values.", most=MAX_SWEPT_VALUES)
    return tuple(values)


def swept_experiments(
    base: Experiment, name: str, values: tuple[str, ...]
) -> dict[str, Experiment]:
    """By value, each without the run's edits. Numbers come in rising order."""
    swept, base = SWEPT[name], revise(base, {"edits": ""})
    if "hidden" in swept.changes(base, "1"):  # given weights would fit one value, and favour it
        base = revise(base, {"weights": "", "model": ""})
    texts = [
        swept.key.write(read_key("values", text, {"values": swept.key}))
        for text in values or items(swept.usual)
    ]
    return {
        text: revise(base, swept.changes(base, text))
        for text in (sorted(texts, key=float) if swept.axis else texts)
    }


class Success(NamedTuple):
    """What a seed must reach.

    At least this `accuracy`, or at most this `loss`: on the test rows if there are any.
    """

    measure: str
    limit: float

    def __str__(self) -> str:
        return f"{self.measure}:{exact(self.limit)}"


def read_success(text: str) -> Success | None:
    match text.split(":"):
        case [""]:
            return None
        case ["accuracy", number]:
            return Success("accuracy", real(0, 1)(number))
        case ["loss", number]:
            return Success("loss", real(0)(number))
    raise InputError("{text} is not accuracy:X or loss:X.", text=quoted(text))

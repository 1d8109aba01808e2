"""The table of link keys: how each setting is read from text and written back."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from mlpviz.data.encoding import FEATURES
from mlpviz.data.settings import Matrix
from mlpviz.data.sources import SOURCES
from mlpviz.experiment import limits, values
from mlpviz.experiment.edits import LIVE_SETTINGS, PLACED_EDITS, Edit
from mlpviz.experiment.settings import PRECISIONS
from mlpviz.experiment.values import choice, listed, real, whole, write_list, write_matrix
from mlpviz.network.activations import HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS
from mlpviz.network.forward import NORMS
from mlpviz.network.losses import LOSSES
from mlpviz.network.optimizers import OPTIMIZERS
from mlpviz.text import InputError, exact, quoted

MAX_SEED = 2**32 - 1  # the CPU generator reads no more bits


@dataclass(frozen=True)
class Key:
    """An `optional` key is left out of links while it is switched off, as it is by default."""

    read: Callable[[str], Any]
    write: Callable[[Any], str] = str
    optional: bool = False


def read_key(name: str, text: str, table: Mapping[str, Key] | None = None) -> Any:
    try:
        if len(text) > limits.MAX_LINK_CHARACTERS:
            raise InputError(
                "A link has at most {most:,} characters.", most=limits.MAX_LINK_CHARACTERS
            )
        return (table or KEYS)[name].read(values.cleaned(text))
    except InputError as error:
        error.keys = (name,)
        raise


def write_widths(hidden: Iterable[int]) -> str:
    runs = [(width, len(list(same))) for width, same in groupby(hidden)]
    return ",".join(f"{w}x{count}" if count > 3 else write_list([w] * count) for w, count in runs)


def _read_features(text: str) -> tuple[str, ...]:
    chosen = listed(choice(FEATURES))(text)
    return tuple(name for name in FEATURES if name in chosen)


def read_edit(text: str) -> Edit:
    """`1000:lr:0.01`, or `2250:w.1.2.1:2` for layer 1, neuron 2, input 1."""
    match = re.fullmatch(r"(\d{1,15}):([a-z12]+)((?:\.[1-9]\d{0,5})*):(.+)", text)
    place = tuple(int(number) - 1 for number in match[3].split(".")[1:]) if match else ()
    sizes = dict.fromkeys(LIVE_SETTINGS, 0) | PLACED_EDITS
    if not match or sizes.get(match[2]) != len(place):
        raise InputError(
            "{text} is not an edit such as 1000:lr:0.01 or 2250:w.1.2.1:2.", text=quoted(text)
        )
    read = KEYS[match[2]].read if not place else whole(0, 1) if match[2] == "mute" else real()
    return Edit(int(match[1]), match[2], place, float(read(match[4])))


def _read_edits(text: str) -> tuple[Edit, ...]:
    if len(entries := values.items(text)) > limits.MAX_EDITS:
        raise InputError("A run holds at most {most} edits.", most=limits.MAX_EDITS)
    return tuple(sorted(map(read_edit, entries), key=lambda edit: edit.step))


def _read_points(text: str) -> Matrix:
    if len(points := values.matrix(text)) > limits.MAX_DRAWN_POINTS:
        raise InputError("At most {most} points can be drawn.", most=limits.MAX_DRAWN_POINTS)
    return points


def write_edits(edits: Iterable[Edit]) -> str:
    return ",".join(
        f"{step}:{'.'.join([kind, *(str(index + 1) for index in place)])}:{exact(value)}"
        for step, kind, place, value in edits
    )


def _checksum(upload: Any) -> str:
    """A link can check an uploaded file against this, and can never fetch one."""
    return str(upload.checksum) if upload else ""


KEYS = {
    "data": Key(choice(SOURCES)),
    "points": Key(whole(1, limits.MAX_POINTS)),
    "inputs": Key(whole(1, limits.MAX_WIDTH)),
    "classes": Key(whole(2, 1000)),
    "outputs": Key(whole(1, limits.MAX_WIDTH), optional=True),
    "noise": Key(real(0, 5), exact),
    "data_seed": Key(whole(0, MAX_SEED)),
    "rows": Key(values.matrix, write_matrix),
    "targets": Key(values.matrix, write_matrix, optional=True),
    "table": Key(str, _checksum),
    "header": Key(choice(("auto", "yes", "no"))),
    "decimal": Key(choice(("auto", "point", "comma"))),
    "target": Key(str),
    "columns": Key(values.positions, values.write_positions),
    "task": Key(choice(("classes", "regression"))),
    "add": Key(_read_points, write_matrix, optional=True),
    "remove": Key(
        lambda text: tuple(sorted(set(map(whole(1, 10**9), values.items(text))))),
        write_list,
        optional=True,
    ),
    "train": Key(real(0, 1, above=True), exact),
    "features": Key(_read_features, write_list, optional=True),
    "scale": Key(choice(("none", "standard"))),
    "hidden": Key(values.widths, write_widths),
    "act": Key(listed(choice(HIDDEN_ACTIVATIONS)), write_list),
    "norm": Key(listed(choice(NORMS)), write_list, optional=True),
    "out": Key(choice(("auto", *OUTPUT_ACTIVATIONS))),
    "init": Key(listed(values.initializer), write_list),
    "bias": Key(listed(values.bias_initializer), write_list),
    "weights": Key(
        lambda text: tuple(map(values.matrix, text.split("/"))) if text else (),
        lambda layers: "/".join(map(write_matrix, layers)),
        optional=True,
    ),
    "model": Key(str, _checksum, optional=True),
    "loss": Key(choice(LOSSES)),
    "opt": Key(choice(OPTIMIZERS)),
    "lr": Key(real(0, 1e12), exact),
    "batch": Key(whole(1, 10**9)),
    "l1": Key(real(0, 100), exact, optional=True),
    "l2": Key(real(0, 100), exact, optional=True),
    "dropout": Key(real(0, 0.95), exact, optional=True),
    "freeze": Key(choice(("none", "biases")), optional=True),
    "precision": Key(choice(PRECISIONS), optional=True),
    "seed": Key(whole(0, MAX_SEED)),
    "edits": Key(_read_edits, write_edits, optional=True),
}

# Keys that only some data sets read.
SOURCE_KEYS = frozenset(key for source in SOURCES.values() for key in source.uses)

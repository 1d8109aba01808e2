"""A user's table, and what is taken from it: a target, inputs, and a task."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import torch

from mlpviz.data.settings import DataSettings, RawData
from mlpviz.text import InputError, Message, quoted

if TYPE_CHECKING:  # pyarrow is imported only once a table is read
    from mlpviz.data.tables.columns import Column
    from mlpviz.data.tables.grid import Grid

MAX_CLASSES = 1000
MAX_WHOLE_NUMBER_CLASSES = 20
MAX_CATEGORIES = 50
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(no\.?|number|index|idx|row|unnamed: 0|编号|序号|学号)|#|.*id)"
)


@dataclass(frozen=True)
class Allowance:
    megabytes: int
    cells: int


OWN_MACHINE = Allowance(megabytes=400, cells=60_000_000)
HOSTED = Allowance(megabytes=50, cells=3_000_000)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass(eq=False)
class Table:
    """An upload. It equals only itself, so no run made from it is ever another visitor's."""

    name: str
    content: bytes = field(repr=False)
    allowance: Allowance = OWN_MACHINE

    def __post_init__(self) -> None:
        if len(self.content) > self.allowance.megabytes << 20:
            raise InputError(
                "{name} is larger than {most} MB, which is the most here.",
                name=quoted(self.name),
                most=self.allowance.megabytes,
            )
        self.checksum = checksum(self.content)
        self._last: tuple[tuple[str, str], Grid | Message] | None = None

    def grid(self, header: str, decimal: str) -> "Grid":
        from mlpviz.data.tables.grid import read_grid

        if self._last is None or self._last[0] != (header, decimal):
            try:
                grid = read_grid(self.content, header, decimal, self.allowance.cells)
                self._last = ((header, decimal), grid)
            except InputError as error:  # kept too, or every rerun would read the file again
                self._last = ((header, decimal), error.message)
        if isinstance(self._last[1], Message):
            raise self.refusal(self._last[1], "table", "decimal", "header")
        return self._last[1]

    def refusal(self, cause: Message, *keys: str) -> InputError:
        return InputError("{name}: {cause}", keys=keys, name=quoted(self.name, 80), cause=cause)


def position_of(table: Table, grid: "Grid", text: str, key: str) -> int:
    """A column's position from 1, given its name or that position."""
    names = [column.name.casefold() for column in grid.columns]
    wanted = " ".join(text.split()).casefold()
    if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(names):
        return int(wanted)
    if wanted in names:
        return names.index(wanted) + 1
    some = ", ".join(quoted(column.name, 20) for column in grid.columns[:12])
    raise table.refusal(
        Message(
            "It has no column {text}. Give a position from 1 to {count}, or a name: {names}",
            text=quoted(text),
            count=len(names),
            names=some,
        ),
        key,
    )


def natural_task(target: "Column") -> str:
    if not target.is_numeric:
        return "classes"
    distinct = np.unique(target.values[~np.isnan(target.values)])
    few_whole = len(distinct) <= MAX_WHOLE_NUMBER_CLASSES and (distinct == distinct.round()).all()
    return "classes" if few_whole else "regression"


def why_left_out(column: "Column") -> Message | None:
    """Why a column is no input by default."""
    rows, name = len(column.codes), quoted(column.name)
    if column.is_numeric:
        numbers = column.numbers
        counts_rows = rows > 4 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        named = _IDENTIFIER.fullmatch(column.name) and len(column.levels) > 0.9 * rows
        if counts_rows or (named and (numbers == numbers.round()).all()):
            return Message("{name} is left out: it numbers or identifies the rows.", name=name)
        return None
    if (
        len(column.levels) > 20 * MAX_CATEGORIES
        or (count := len(column.labels[1])) > MAX_CATEGORIES
        or (count > 0.9 * rows and rows > 4)
    ):
        return Message(
            "{name} is left out: it is text with too many different values, as names and dates are.",
            name=name,
        )
    return None if count else Message("{name} is left out: it is empty.", name=name)


def usual_inputs(grid: "Grid", target: int) -> tuple[int, ...]:
    others = [position for position in range(1, len(grid.columns) + 1) if position != target]
    kept = [position for position in others if not why_left_out(grid.columns[position - 1])]
    return tuple(kept or [position for position in others if grid.columns[position - 1].is_numeric])


def _targets(
    table: Table, column: "Column", task: str
) -> tuple[torch.Tensor, torch.Tensor, tuple[str, ...]]:
    """The targets, which rows have one, and the classes' names."""
    name = quoted(column.name)
    if task == "regression":
        if not column.is_numeric:
            raise table.refusal(
                Message(
                    "The target {name} is text, so it cannot be fitted as an amount.", name=name
                ),
                "task",
                "target",
            )
        values = torch.tensor(column.numbers, dtype=torch.float32)
        return values[:, None], ~values.isnan(), ()
    labels, names, _merged = column.labels
    if not names:
        raise table.refusal(
            Message("The target {name} is empty. Choose another target.", name=name), "target"
        )
    if len(names) < 2:
        raise table.refusal(
            Message(
                "The target {name} has only one class, so there is nothing to tell apart. Choose another target.",
                name=name,
            ),
            "target",
            "task",
        )
    if len(names) > MAX_CLASSES:
        raise table.refusal(
            Message(
                "The target {name} has {count:,} different values; the most classes is {most:,}. "
                "Choose another target.",
                name=name,
                count=len(names),
                most=MAX_CLASSES,
            ),
            "target",
            "task",
        )
    return torch.from_numpy(labels), torch.from_numpy(labels >= 0), names


def load_table(settings: DataSettings) -> RawData:
    """Missing inputs are NaN, and text is numbered: `Dataset` fills and encodes them."""
    table = settings.table
    if table is None:
        raise InputError(
            "There is no table yet. Open one on the Data page, or with --table.",
            keys=("data", "table"),
        )
    grid = table.grid(settings.header, settings.decimal)
    if (
        not settings.columns
        or settings.target in settings.columns
        or max(settings.columns) > len(grid.columns)
    ):
        cause = Message(
            "The inputs must be some of its {count} columns, other than the target.",
            count=len(grid.columns),
        )
        raise table.refusal(cause, "columns", "target")
    target, inputs = (
        grid.columns[settings.target - 1],
        [grid.columns[at - 1] for at in settings.columns],
    )
    targets, known, class_names = _targets(table, target, settings.task)
    categories = tuple(() if column.is_numeric else column.labels[1] for column in inputs)
    width = sum(len(names) or 1 for names in categories)
    if width * grid.rows > table.allowance.cells or any(
        len(names) > 20 * MAX_CATEGORIES for names in categories
    ):
        raise table.refusal(
            Message(
                "Its text would make {count:,} inputs, which is too many. Leave out columns of names or dates.",
                count=width,
            ),
            "columns",
        )
    rows = np.empty((len(inputs), int(known.sum())), dtype=np.float32)
    for values, column in zip(rows, inputs, strict=True):
        numbers = (
            column.numbers
            if column.is_numeric
            else np.where(column.labels[0] < 0, np.nan, column.labels[0])
        )
        values[:] = numbers[known.numpy()]
    return RawData(
        torch.from_numpy(np.ascontiguousarray(rows.T)),
        targets[known],
        tuple(column.name for column in inputs),
        class_names,
        target.name,
        categories=categories,
        source_rows=known.nonzero()[:, 0],
        source_columns=len(grid.columns),
    )

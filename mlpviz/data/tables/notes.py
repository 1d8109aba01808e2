"""What was done to a table on the way to a network, in words."""

from collections.abc import Iterator

import numpy as np

from mlpviz.data.settings import DataSettings
from mlpviz.data.tables.columns import Column
from mlpviz.data.tables.table import why_left_out
from mlpviz.text import Message, quoted

_MAX_NOTES = 25
_FEWEST_ROWS_TO_SUSPECT = 20


def table_notes(settings: DataSettings) -> list[Message]:
    if settings.table is None:
        return []
    grid = settings.table.grid(settings.header, settings.decimal)
    target = grid.columns[settings.target - 1]
    classes = settings.task == "classes"
    answers = (
        np.where(target.labels[0] < 0, np.nan, target.labels[0]) if classes else target.numbers
    )
    notes = list(grid.notes)
    if lost := int(np.isnan(answers).sum()):
        notes.append(
            Message(
                "Rows left out for having no {name}: {count:,}.",
                name=quoted(target.name),
                count=lost,
            )
        )
    notes += _merged(target) if classes else []
    for position, column in enumerate(grid.columns, start=1):
        if position in settings.columns:
            notes += _input_notes(column)
            if _gives_away(column, answers, classes):
                notes.append(
                    Message(
                        "{name} gives the target away: it alone predicts every row.",
                        name=quoted(column.name),
                    )
                )
        elif column is not target and (reason := why_left_out(column)):
            notes.append(reason)
    more = len(notes) - _MAX_NOTES
    return notes[:_MAX_NOTES] + (
        [Message("And {count:,} more notes of these kinds.", count=more)] if more > 0 else []
    )


def _merged(column: Column) -> list[Message]:
    text = Message(
        "In {name}, labels that differ only in case or spaces count as one.",
        name=quoted(column.name),
    )
    return [text] if column.labels[2] else []


def _input_notes(column: Column) -> Iterator[Message]:
    name = quoted(column.name)
    if not column.is_numeric:
        yield Message(
            "{name} is text, so each of its {count} values becomes an input of 0 or 1.",
            name=name,
            count=len(column.labels[1]),
        )
        yield from _merged(column)
        if missing := int((column.labels[0] < 0).sum()):
            yield Message(
                "Missing cells in {name}: {count:,}. All its inputs are 0 there.",
                name=name,
                count=missing,
            )
        return
    if len(junk := column.junk_rows):
        cell = quoted(column.cell(int(junk[0])))
        yield Message(
            "Cells of {name} that are not numbers, such as {cell}, count as missing: {count:,}.",
            name=name,
            cell=cell,
            count=len(junk),
        )
    if missing := int(np.isnan(column.numbers).sum()):
        yield Message(
            "Missing cells in {name}: {count:,}. They get the training rows' median.",
            name=name,
            count=missing,
        )


def _gives_away(column: Column, answers: np.ndarray, classes: bool) -> bool:
    """Whether it is the target under other names, or in other units."""
    known = ~np.isnan(answers)
    if known.sum() < _FEWEST_ROWS_TO_SUSPECT or len(column.levels) < 2:
        return False
    if classes:
        codes, answer_for = column.codes[known], np.zeros(len(column.levels))
        answer_for[codes] = answers[known]
        return len(column.levels) <= known.sum() / 4 and bool(
            (answer_for[codes] == answers[known]).all()
        )
    known &= ~np.isnan(column.numbers)
    with np.errstate(all="ignore"):
        return known.sum() > 2 and bool(
            abs(np.corrcoef(column.numbers[known], answers[known])[0, 1]) > 0.9999
        )

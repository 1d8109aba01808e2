"""Finds the table among a file's lines: past its titles, under its header, of one width."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import pyarrow as pa

from mlpviz.data.tables.cells import Line, read_lines
from mlpviz.data.tables.columns import MISSING, Column, looks_numeric, typed_columns
from mlpviz.text import InputError, Message, quoted

MAX_COLUMNS = 4097
_HEAD_LINES = 200
_CELLS_A_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """A table's cells, by column. `notes` tell of everything that was left out on the way."""

    columns: list[Column]
    has_header: bool
    notes: list[Message]

    @property
    def rows(self) -> int:
        return len(self.columns[0].codes)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in (*MISSING, "none") and not looks_numeric(cell)


def _all_words(cells: list[str]) -> bool:
    return all(map(_is_word, _filled(cells)))


def _is_title(cells: list[str], following: list[str], width: int, used: int) -> bool:
    """A remark that is not as wide as the table, or that a spreadsheet has padded to its width.

    `used` is how many of the `width` cells the fullest line fills.
    """
    filled = _filled(cells)
    above_header = _all_words(following) and len(_filled(following)) >= len(filled)
    if not (above_header or _is_word(filled[0])):
        return False
    if len(cells) != width:
        # With one name less it may be R's header; with enough cells, a doubled separator.
        return len(filled) != width and (above_header or len(filled) not in (width - 1, used))
    return (
        len(filled) <= used / 2 and not _filled(cells[len(filled) :]) and (above_header or used > 2)
    )


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """Names stand above numbers and never recur below, as labels do."""
    above_numbers, recurs = [], False
    for cell, column in zip(map(str.strip, first), zip(*body, strict=False), strict=False):
        if sum(map(looks_numeric, column)) > sum(map(_is_word, column)):
            above_numbers.append(cell)
        else:
            recurs |= bool(cell) and cell.casefold() in {
                other.strip().casefold() for other in column
            }
    words = sum(map(_is_word, above_numbers))
    if words or not above_numbers:
        return not recurs or 2 * words > len(above_numbers)
    # pandas numbers its columns from 0, and beside a named column they may be years.
    numbers = [int(cell) for cell in above_numbers if cell.isdecimal() and len(cell) < 5]
    counts_up = len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers))
    named = any(map(_is_word, first)) or numbers[:1] == [0]
    return counts_up and named and len(numbers) == len(_filled(above_numbers)) and not recurs


def _drop_units(head: list[Line], body: list[list[str]], notes: list[Message]) -> None:
    """A second line of words above numbers holds units, or more of the header."""
    numeric = [
        sum(map(looks_numeric, column)) > len(column) / 2 for column in zip(*body[1:], strict=False)
    ]
    if (
        any(numeric)
        and all(
            _is_word(cell) for cell, is_numeric in zip(body[0], numeric, strict=True) if is_numeric
        )
        and _is_header(body[0], body[1:])
        and head[1][1] is body[0]
    ):
        notes.append(Message("Line {line} was taken for part of the header.", line=head.pop(1)[0]))


def _fitted(
    lines: Iterable[Line], width: int, header: list[str], notes: list[Message]
) -> Iterator[list[str]]:
    """Lines of exactly `width` cells. Remarks and repeats of the header are left out."""
    skipped: list[int] = []
    for number, cells in lines:
        if len(cells) != width:
            filled = _filled(cells)
            if len(cells) > width and not _filled(cells[width:]):
                cells = cells[:width]
            elif len(filled) == width:  # a doubled separator
                cells = filled
            elif filled[0].startswith("#") or (len(filled) == 1 and _is_word(filled[0])):
                cells = header
            else:
                raise InputError(
                    "Line {line:,} has {count} cells, where the others have {width}. "
                    "It may be cut short, or a cell may hold the separator.",
                    line=number,
                    count=len(cells),
                    width=width,
                )
        if cells == header:
            skipped.append(number)
        else:
            yield cells
    if skipped:
        text = Message(
            "Lines left out as remarks or repeats of the header: {count:,}, the first being line {line:,}.",
            count=len(skipped),
            line=skipped[0],
        )
        notes.append(text)


def _by_column(rows: Iterator[list[str]], width: int, most_cells: int) -> list[pa.ChunkedArray]:
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while batch := list(chain.from_iterable(islice(rows, _CELLS_A_BATCH // width))):
        if (count := count + len(batch)) > most_cells:
            raise InputError(
                "It has more than {most:,} cells, which is the most here.", most=most_cells
            )
        cells = pa.array(batch, pa.string())
        for index, part in enumerate(parts):
            part.append(cells[index::width])
    if count < 2 * width:
        raise InputError("It has fewer than two rows of data.")
    return [pa.chunked_array(part) for part in parts]


def _names(header: list[str], width: int) -> list[str]:
    names = [" ".join(cell.split()).lstrip("# ") or cell.strip() for cell in header] or [""] * width
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {position}"
        for position, name in enumerate(names, start=1)
    ]


def _check_width(width: int) -> None:
    if not 2 <= width <= MAX_COLUMNS:
        raise InputError(
            "A table needs from 2 to {most:,} columns; this has {count:,}.",
            most=MAX_COLUMNS,
            count=width,
        )


def read_grid(content: bytes, header: str, decimal: str, most_cells: int) -> Grid:
    """`header` is auto, yes or no; `decimal` is auto, point or comma."""
    notes: list[Message] = []
    lines = read_lines(content, most_cells, notes)
    if not (head := list(islice(lines, _HEAD_LINES))):
        raise InputError("It is empty.")
    widths = Counter(len(cells) for _number, cells in reversed(head) if len(cells) > 1)
    width = max(widths, key=lambda size: (widths[size], size), default=1)
    _check_width(width)
    used = max(len(_filled(cells)) for _number, cells in head if len(cells) == width)
    while len(head) > 2 and _is_title(head[0][1], head[1][1], width, used):
        notes.append(
            Message(
                "Line {line} was taken for a title: {text}",
                line=head[0][0],
                text=quoted(" ".join(_filled(head.pop(0)[1]))),
            )
        )
    first = head[0][1]
    if len(first) == width - 1 and all(map(_is_word, first)):  # R leaves its row names unnamed
        first = (
            [*first, ""]
            if not any(cells[-1].strip() for _number, cells in head[1:])
            else ["", *first]
        )
    body = [cells for _number, cells in head[1:] if len(cells) == width]
    has_header = _is_header(first, body) if header == "auto" else header == "yes"
    if has_header:
        _drop_units(head, body, notes)
    names = next(_fitted([(head[0][0], first)], width, [], []), []) if has_header else []
    cells = _by_column(
        _fitted(chain(head[has_header:], lines), width, names, notes), width, most_cells
    )
    columns = typed_columns(_names(names, width), cells, decimal)
    # A separator at the edge of every line makes a column that nobody meant.
    meant = [
        column
        for column, name in zip(columns, names or [""] * width, strict=True)
        if name.strip() or len(column.levels) > 1 or column.cell(0)
    ]
    _check_width(len(meant))
    return Grid(meant, has_header, notes)

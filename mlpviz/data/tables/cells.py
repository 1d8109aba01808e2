"""A file's lines as lists of cells, whether it is text or a workbook."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from mlpviz.text import InputError, Message, quoted

Line = tuple[int, list[str]]  # its number in the file, and its cells
# On a tie the earlier wins: a comma may be a decimal one, and a blank part of a name.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEVERAL = re.compile(r"[;\t|]|^[-\d.]+ +[-\d.]+$(?<! \d\d\d)|\d,.*,\d+\.\d+,|,$")
_HEAD_LINES = 60
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_WORKBOOK_BYTES_A_CELL = 40  # of unpacked XML, at the least


def read_lines(content: bytes, most_cells: int, notes: list[Message]) -> Iterator[Line]:
    """Lines with nothing in them are left out."""
    lines = (
        _workbook_lines(content, most_cells, notes)
        if content[:2] == b"PK" and zipfile.is_zipfile(io.BytesIO(content))
        else _text_lines(content, most_cells)
    )
    return (
        (number, cells)
        for number, cells in lines
        if any(cell and not cell.isspace() for cell in cells)
    )


def _text_lines(content: bytes, most_lines: int) -> Iterator[Line]:
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise InputError("It is neither text nor a whole .xlsx workbook. Save it as CSV or .xlsx.")
    try:
        text = content.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise InputError("Its text is damaged at byte {byte:,}.", byte=error.start) from None
    if max(text.count("\n"), text.count("\r")) > most_lines:  # blank ones count as no cells
        raise InputError(
            "It has more than {most:,} lines, which is the most here.", most=most_lines
        )
    head = [
        line[:20_000]
        for line in islice(
            filter(str.strip, io.StringIO(text[:500_000], newline=None)), _HEAD_LINES
        )
    ]
    separator = _separator(head)
    lines = io.StringIO(text, newline=None)
    spaced = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(
        spaced if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=False,
    )
    line = 1
    try:
        for cells in reader:
            # A cell may span lines, but not swallow whole rows.
            inner = "".join(cells).split("\n")[1:] if reader.line_num > line else ()
            if any(part.count(separator) >= max(1, len(cells) - 1) for part in inner):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError("A quotation mark on line {line:,} is not closed.", line=line) from None


def _separator(head: list[str]) -> str:
    """The one that cuts the lines evenly, and leaves no cell that looks like several."""

    def merit(separator: str) -> tuple[float, int]:
        lines = [line.replace("\t", " ").strip() for line in head] if separator == " " else head
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        ]
        if not (widths := Counter(len(row) for row in reversed(rows) if len(row) > 1)):
            return (0, 0)
        width, even = widths.most_common(1)[0]
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50]]
        clean = sum(not _SEVERAL.search(cell) for cell in cells) / len(cells)
        return (round(clean * even / len(rows), 1), -_SEPARATORS.index(separator))

    return max(_SEPARATORS, key=merit)


def _workbook_lines(content: bytes, most_cells: int, notes: list[Message]) -> Iterator[Line]:
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > 2 * _WORKBOOK_BYTES_A_CELL * most_cells:
            raise InputError(
                "It unpacks to {size:,} MB, which is too much. Save it as CSV.", size=unpacked >> 20
            )
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = next(
            (sheet for sheet in book.worksheets if any(map(any, islice(sheet.values, 50)))),
            book.worksheets[0],
        )
        if len(book.worksheets) > 1:
            notes.append(Message("Only the sheet {name} was read.", name=quoted(sheet.title)))
        sheet.reset_dimensions()  # some programs write wrong ones
        rows = (["" if value is None else str(value) for value in row] for row in sheet.values)
        head = list(islice(rows, _HEAD_LINES))
        width = max(map(len, head), default=0)
        for number, cells in enumerate(chain(head, rows), start=1):
            yield number, cells + [""] * (width - len(cells))
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever a damaged part raises
        raise InputError("It is a zip archive, but not a whole .xlsx workbook.") from None

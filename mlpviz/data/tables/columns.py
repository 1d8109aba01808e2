"""A column of cells, and the numbers or labels in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlpviz.lazy import lazy
from mlpviz.text import InputError, exact, quoted

Numbers = npt.NDArray[np.float64]
MISSING = ("", "na", "n/a", "nan", "null", "?", "#n/a", "-", "--", "–", "—", ".")
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_DECORATION = r"[$€£¥￥%'’\s\x{a0}\x{202f}]"
# With a point for the decimal sign. Swapping points and commas gives the other convention.
_NUMBER = r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
_LARGEST = 1e30


def looks_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−($€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[%€)\s]*", cell))


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    `levels` are its different cells, trimmed, and `codes` say which each row has. `values` holds
    each level as a number, or NaN.
    """

    name: str
    codes: npt.NDArray[np.int32]
    levels: Any
    values: Numbers

    @lazy
    def _missing(self) -> npt.NDArray[np.bool_]:
        signs = pc.any(pc.equal(self.levels, "+")).as_py()  # beside "+", a "-" is a label
        missing = [mark for mark in MISSING if mark != "-" or not signs]
        return _flags(pc.is_in(pc.utf8_lower(self.levels), pa.array(missing)))

    @lazy
    def junk_rows(self) -> npt.NDArray[np.intp]:
        """Rows whose cell is neither a number nor a way to write "missing"."""
        return np.flatnonzero((np.isnan(self.values) & ~self._missing)[self.codes])

    @lazy
    def is_numeric(self) -> bool:
        numbers = int(np.count_nonzero(~np.isnan(self.numbers)))
        return bool(numbers) and len(self.junk_rows) <= numbers / 4

    @property
    def numbers(self) -> Numbers:
        return self.values[self.codes]

    def cell(self, row: int) -> str:
        return str(self.levels[int(self.codes[row])].as_py())

    @lazy
    def labels(self) -> tuple[npt.NDArray[np.int64], tuple[str, ...], int]:
        """Each row's class number (-1 if missing), the sorted names, and how many spellings merged."""
        if self.is_numeric and not len(self.junk_rows):
            distinct = np.unique(self.values[~np.isnan(self.values)])
            numbers = np.where(np.isnan(self.values), -1, np.searchsorted(distinct, self.values))
            return numbers[self.codes], tuple(map(exact, distinct)), 0
        spellings = [" ".join(level.split()) for level in self.levels.to_pylist()]
        commonest: dict[str, str] = {}
        for level in np.argsort(-np.bincount(self.codes, minlength=len(spellings)), kind="stable"):
            if not self._missing[level]:
                commonest.setdefault(spellings[level].casefold(), spellings[level])
        names = sorted(commonest.values())
        places = {name.casefold(): place for place, name in enumerate(names)}
        numbers = np.array([places.get(spelling.casefold(), -1) for spelling in spellings])
        merged = len({spelling for spelling in spellings if spelling.casefold() in places}) - len(
            names
        )
        return numbers[self.codes], tuple(names), merged


def _flags(array: Any) -> npt.NDArray[np.bool_]:
    return np.asarray(array.to_numpy(zero_copy_only=False), dtype=bool)


def _parsed(texts: Any, pattern: str) -> Numbers:
    plain = pc.if_else(
        pc.match_substring_regex(texts, pattern), pc.replace_substring(texts, ",", ""), "nan"
    )
    numbers = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.abs(numbers) <= _LARGEST, numbers, np.nan)


def _readings(levels: Any) -> dict[str, Numbers]:
    """The levels as numbers, with a decimal point and with a decimal comma."""
    if not pc.any(pc.match_substring_regex(levels, r"[^\d-]")).as_py():
        return dict.fromkeys(("point", "comma"), _parsed(levels, _PLAIN))
    bare = pc.replace_substring(pc.replace_substring_regex(levels, _DECORATION, ""), "−", "-")
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")
    swapped = pc.replace_substring(pc.replace_substring(bare, ".", "\0"), ",", ".")
    return {
        "point": _parsed(bare, _NUMBER),
        "comma": _parsed(pc.replace_substring(swapped, "\0", ","), _NUMBER),
    }


def _cleaned(cells: Any) -> Any:
    """Full-width digits, and accents composed in either way, make no difference."""
    is_ascii = pc.all(pc.string_is_ascii(cells)).as_py()
    texts = cells if is_ascii else pa.array([normalize("NFKC", cell) for cell in cells.to_pylist()])
    return pc.utf8_trim_whitespace(texts)


def typed_columns(names: Sequence[str], cells: Sequence[Any], decimal: str) -> list[Column]:
    """`cells` are Arrow strings. A column's own cells settle its decimal sign, or else the table's."""
    encoded = [_cleaned(column.combine_chunks()).dictionary_encode() for column in cells]
    readings = [_readings(column.dictionary) for column in encoded]
    # Positive where more cells can be read with a decimal comma than with a point.
    leanings = [
        int(np.isnan(read["point"]).sum() - np.isnan(read["comma"]).sum()) for read in readings
    ]
    columns = []
    for name, column, read, leaning in zip(names, encoded, readings, leanings, strict=True):
        sign = decimal
        if decimal == "auto":
            if not (leaning := leaning or sum(leanings)):
                _refuse_ambiguity(name, column.dictionary, read)
            sign = "comma" if leaning > 0 else "point"
        columns.append(Column(name, column.indices.to_numpy(), column.dictionary, read[sign]))
    return columns


def _refuse_ambiguity(name: str, levels: Any, read: dict[str, Numbers]) -> None:
    unsure = np.flatnonzero(np.abs(read["point"]) > np.abs(read["comma"]))
    if len(unsure):
        raise InputError(
            "In column {name}, {cell} may have a decimal comma or a thousands separator. "
            "Set the decimal sign: decimal=comma or decimal=point.",
            name=quoted(name),
            cell=quoted(levels[int(unsure[0])].as_py()),
        )

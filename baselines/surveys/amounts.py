"""Reads a column of amounts: with currency signs, thousands separators and either decimal mark."""

import re
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from baselines.surveys.encoding import garbling_hint
from baselines.surveys.table import N_SHOWN, Column, legible
from econ_env.economics.brackets import Floats

_SYMBOL = r"[$¢-¥₠-⃀]"
_GAP = r"['’\s]"  # noqa: RUF001
_CURRENCY = re.compile(
    rf"[A-Z]{{0,2}}{_SYMBOL}|USD|EUR|GBP|CHF|JPY|CAD|AUD|[DNS][KOE]K|PLN|kr\.?|zł"
)
_NUMBER = re.compile(rf"[0-9.,](?:(?:[0-9.,]|{_GAP})*[0-9.,])?(?:[eE][-+]?[0-9]+)?")
# What may be left of a cell without its currency and spaces, where # is the number.
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "−#": -1, "#-": -1, "(#)": -1}  # noqa: RUF001
# A number under each decimal mark. Groups of two before the last are the Indian way.
_FORMS = {
    mark: re.compile(
        rf"(?=.*\d)(?:\d*|[1-9]\d{{0,2}}(?:(?:{_GAP}|[{other}])\d{{2,3}})*(?:{_GAP}|[{other}])\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_MISSING = re.compile(r"|\.[a-z.]?|#?n[/.]?a\.?|<na>|nan|none|null|#null!|\\n", re.IGNORECASE)
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+")
_SHAPE = str.maketrans("23456789", "11111111")
_MAX_LENGTH, _CELLS_AT_ONCE = 80, 50_000


class _Reading(NamedTuple):
    span: slice  # of the number within its cell
    sign: int  # 0 if there is no number
    fits_point: bool
    fits_comma: bool
    marks: str = ""


_BLANK, _NO_AMOUNT = _Reading(slice(0), 0, True, True), _Reading(slice(0), 0, False, False)


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell.strip()) is not None


def is_amount(cell: str) -> bool:
    reading = _read(cell)
    return reading.sign != 0 and (reading.fits_point or reading.fits_comma)


def read_amounts(column: Column, decimal: str | None = None, is_relative: bool = False) -> Floats:
    """Every cell as a number, or NaN if it is missing. Any other cell is refused with its row.

    Of a column that `is_relative`, as weights are, only the ratios count.
    """
    cells = column.cells.to_numpy()
    is_text = np.fromiter(map(isinstance, cells, repeat(str)), bool, len(cells))
    values = np.empty(len(cells))
    values[~is_text] = cells[~is_text]
    if is_text.any():
        texts = column._replace(cells=column.cells[is_text])
        values[is_text] = _read_text(
            texts, decimal, is_relative and not (values[~is_text] > 0).any()
        )
    _refuse(column, np.isinf(values), "is too large")
    return values


def complaint(column: Column, is_bad: np.ndarray, why: str, fix: str) -> str:
    """A message that shows the first bad cells, or "" if there are none."""
    if (bad := column.cells[is_bad]).empty:
        return ""
    shown = [f"row {row} {_describe(cell, why)}" for row, cell in bad.head(N_SHOWN).items()]
    more = f"; and {len(bad) - N_SHOWN:,} more" if len(bad) > N_SHOWN else ""
    return f"column {legible(column.name)}: {'; '.join(shown)}{more}. {fix}"


def _refuse(column: Column, is_bad: np.ndarray, why: str, fix: str = "Correct these rows") -> None:
    if message := complaint(column, is_bad, why, fix):
        raise ValueError(message)


def _read_text(column: Column, decimal: str | None, is_relative: bool) -> Floats:
    # A million cells have only some thousands of shapes, and each is parsed once.
    cells = column.cells.to_numpy()
    shape_of, shapes = _shapes(cells)
    readings = list(map(_read, shapes))
    points, commas = np.array([(r.fits_point, r.fits_comma) for r in readings])[shape_of].T
    fix = (
        "Correct these rows, list words that mean no answer in --missing-codes, "
        "or give the amounts of bands in --bands"
    )
    is_word = ~(points | commas)
    _refuse(column, is_word, "is not a number", fix + garbling_hint(cells[is_word][:N_SHOWN]))
    if decimal is None and points.all() and commas.all():
        decimal = _undecided_mark(column, readings, shape_of, is_relative)
    mark = decimal or ("." if points.sum() >= commas.sum() else ",")
    misfits = ~(points if mark == "." else commas)
    _refuse(column, misfits, f"does not fit the decimal mark {mark!r}")
    if mark == "." and all(map(_PLAIN.fullmatch, shapes)):  # as in most large files
        return cells.astype(float)
    spans = np.array([reading.span for reading in readings])[shape_of]
    numbers = "|".join([cell[span] or "nan" for cell, span in zip(cells, spans, strict=True)])
    plain = re.sub(_GAP, "", numbers).replace("," if mark == "." else ".", "").replace(",", ".")
    return np.fromstring(plain, sep="|") * np.array([r.sign for r in readings])[shape_of]


def _shapes(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The number of each cell's shape, and the shapes: "$25.90" has the shape "$11.10"."""
    known: dict[str, int] = {}
    numbers = [
        known.setdefault(shape, len(known))
        for batch in np.array_split(cells, len(cells) // _CELLS_AT_ONCE + 1)
        for shape in "\0".join(batch).translate(_SHAPE).split("\0")
    ]
    return np.array(numbers), list(known)


def _read(cell: str) -> _Reading:
    if is_missing(cell):
        return _BLANK
    if len(cell) > _MAX_LENGTH:
        return _NO_AMOUNT
    bare = _CURRENCY.sub(lambda found: " " * len(found[0]), cell)
    if not (found := _NUMBER.search(bare)):
        return _NO_AMOUNT
    around = re.sub(r"\s", "", bare.replace(found[0], "#", 1))
    if around not in _SIGNS or found[0] not in cell:
        return _NO_AMOUNT
    point, comma = (form.fullmatch(found[0]) is not None for form in _FORMS.values())
    marks = "".join(mark for mark in _FORMS if mark in found[0])
    return _Reading(slice(*found.span()), _SIGNS[around], point, comma, marks)


def _undecided_mark(
    column: Column, readings: Sequence[_Reading], shape_of: np.ndarray, is_relative: bool
) -> str:
    """The decimal mark of a column in which every cell fits either mark."""
    marks = {reading.marks for reading in readings if reading.sign}
    if marks <= {""}:
        return "."
    if is_relative and len(marks) == 1:  # the other reading is 1,000 times this one in every row
        return marks.pop()
    i = next(i for i, k in enumerate(shape_of) if readings[k].marks)
    raise ValueError(
        f"column {legible(column.name)}, row {column.cells.index[i]}: "
        f"{legible(column.cells.iloc[i])} is ambiguous, as its mark may set off thousands or "
        "decimals. Settle it with --decimal . or --decimal ,"
    )


def _describe(cell: str | float, why: str) -> str:
    text = cell if isinstance(cell, str) else f"{cell:.15g}"
    return "is missing" if is_missing(text) else f"holds {legible(text)}, which {why}"

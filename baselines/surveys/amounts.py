"""Reads a column of amounts: with currency signs, thousands separators and either decimal mark."""

import re
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from baselines.surveys.encoding import garbling_hint
from baselines.surveys.table import N_SHOWN, Column, legible
from econ_env.economics.brackets import Floats

_GAP = r"['’\s]"  # noqa: RUF001
_CURRENCY = re.compile(r"[A-Z]{0,2}[$¢-¥₠-⃀]|USD|EUR|GBP|CHF|JPY|CAD|AUD|DKK|NOK|SEK|PLN|kr\.?|zł")
_SYNONYMS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "PLN": "zł", "kr.": "kr"}
_NUMBER = re.compile(rf"[0-9.,](?:(?:[0-9.,]|{_GAP})*[0-9.,])?(?:[eE][-+]?[0-9]+)?")
# What may be left of a cell without its currency and spaces, where # is the number.
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "−#": -1, "#-": -1, "(#)": -1}  # noqa: RUF001
# A number under each decimal mark. Groups of two before the last are the Indian way.
_FORMS = [
    re.compile(
        rf"(?=.*\d)(?:\d*|[1-9]\d{{0,2}}(?:(?:{_GAP}|[{other}])\d{{2,3}})*(?:{_GAP}|[{other}])\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
]
_EXCEL_ERROR = r"#[a-z/0]+[!?]"
_MISSING = re.compile(rf"|\.[a-z._]?|#?n[/.]?a\.?|<na>|nan|none|null|\\n|{_EXCEL_ERROR}", re.I)
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+")
_SHAPE = str.maketrans("23456789", "11111111")
_MAX_LENGTH = 80
_COMPACT = {"sign": "int8", "marks": "category", "currency": "category"}
_WORDS = (
    "Correct these rows, list words that mean no answer in --missing-codes, "
    "or give the amounts of bands in --bands"
)


class _Reading(NamedTuple):
    fits_point: bool
    fits_comma: bool
    span: slice = slice(0)  # of the number within its cell
    sign: int = 0  # 0 if there is no number
    marks: str = ""
    currency: str = ""


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell.strip()) is not None


def is_amount(cell: str) -> bool:
    reading = _read(cell)
    return reading.sign != 0 and (reading.fits_point or reading.fits_comma)


def currency_in(text: str) -> str:
    """The first currency that a text names, or "". EUR comes as €."""
    found = _CURRENCY.search(text)
    return _SYNONYMS.get(found[0], found[0]) if found else ""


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
        has_numbers = (values[~is_text] > 0).any()
        values[is_text] = _read_text(texts, decimal, is_relative and not has_numbers)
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
    # A million cells have only some thousands of shapes, such as "$11.10" for "$25.90".
    cells, shapes = column.cells.to_numpy(), dict[str, int]()
    shape_of = [shapes.setdefault(cell.translate(_SHAPE), len(shapes)) for cell in cells]
    readings = pd.DataFrame(map(_read, shapes)).astype(_COMPACT)
    found = readings.take(shape_of).set_axis(column.cells.index)
    is_word = ~(found.fits_point | found.fits_comma)
    _refuse(column, is_word, "is not a number", _WORDS + garbling_hint(cells[is_word][:N_SHOWN]))
    currencies = found.currency[found.currency != ""].unique().tolist()
    if len(currencies) > 1:
        why, fix = f"is not in {currencies[0]}", "Convert the column to one currency"
        _refuse(column, found.currency.isin(currencies[1:]), why, fix)
    mark = decimal or _decimal_mark(column, found, is_relative)
    fits, thousands = (found.fits_point, ",") if mark == "." else (found.fits_comma, ".")
    _refuse(column, ~fits, f"does not fit the decimal mark {mark!r}")
    if mark == "." and all(map(_PLAIN.fullmatch, shapes)):  # as in most large files
        return cells.astype(float)
    numbers = "|".join([cell[span] or "nan" for cell, span in zip(cells, found.span, strict=True)])
    plain = re.sub(_GAP, "", numbers).replace(thousands, "").replace(",", ".")
    return np.fromstring(plain, sep="|") * found.sign.to_numpy()


def _read(cell: str) -> _Reading:
    if is_missing(cell):
        return _Reading(True, True)
    bare = _CURRENCY.sub(lambda found: " " * len(found[0]), cell)
    number = _NUMBER.search(bare) if len(cell) <= _MAX_LENGTH else None
    if number is None or number[0] not in cell:
        return _Reading(False, False)
    around = re.sub(r"\s", "", bare.replace(number[0], "#", 1))
    point, comma = (around in _SIGNS and bool(form.fullmatch(number[0])) for form in _FORMS)
    marks = "".join(mark for mark in ".," if mark in number[0])
    span, sign = slice(*number.span()), _SIGNS.get(around, 0)
    return _Reading(point, comma, span, sign, marks, currency_in(cell))


def _decimal_mark(column: Column, found: pd.DataFrame, is_relative: bool) -> str:
    """The mark that most cells fit. It is never guessed where all fit both, and it matters."""
    marks = set(found.marks[found.sign != 0].unique())
    if marks <= {""} or not (found.fits_point & found.fits_comma).all():
        return "." if found.fits_point.sum() >= found.fits_comma.sum() else ","
    if is_relative and len(marks) == 1:  # the other reading is 1,000 times this one in every row
        return marks.pop()
    row = found.marks.ne("").idxmax()
    raise ValueError(
        f"column {legible(column.name)}, row {row}: {legible(column.cells[row])} is ambiguous, as "
        "its mark may set off thousands or decimals. Settle it with --decimal . or --decimal ,"
    )


def _describe(cell: str | float, why: str) -> str:
    text = cell if isinstance(cell, str) else f"{cell:.15g}"
    if not is_missing(text):
        return f"holds {legible(text)}, which {why}"
    return f"is missing ({text})" if text.startswith("#") else "is missing"

"""Finds values that read as numbers but may be no amounts: codes for no answer, and bands."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from baselines.surveys.header import key
from baselines.surveys.table import Column, legible, some
from econ_env.economics.brackets import Floats

# 999999, 9999998, 8888888, 999999.99 and their kin.
_LONG_CODES = [
    sign * float(digits)
    for n in range(6, 16)
    for digits in (
        *("9" * (n - 1) + last for last in "987654321"),
        *(digit * n for digit in "678"),
        *("9" * n + cents for cents in (".99", ".98", ".97") if n < 13),
    )
    for sign in (1, -1)
]
_SHORT_CODES = [10**n - last for n in range(3, 6) for last in (1, 2, 3)]
_NEGATIVE_CODES = [
    *range(-9, 0),
    *(last - 10**n for n in range(2, 6) for last in (1, 2, 3)),
    *(-int(digit * n) for n in range(2, 6) for digit in "678"),
]
_NO_INCOME = re.compile(
    r"^\W*0\W*$|\b(none|zero|nil|nothing|not working|not employed|unemployed)\b"
    r"|\b(no|without|kein\w*) .*(income|earning|wage|salary|pay|einkommen)",
    re.IGNORECASE,
)
_NEAR, _N_NEAR, _HEAP, _COMMON = 0.05, 10, 3, 0.01
_N_TYPED = 100


def among(column: Column, values: Floats, codes: Iterable[str]) -> np.ndarray:
    """Which rows hold one of these: a number, a cell's text, or a value's label."""
    words = set(map(key, codes))
    numbers = pd.to_numeric(pd.Series(list(codes), dtype=object), errors="coerce").dropna().tolist()
    numbers += [value for value, label in column.value_labels.items() if key(label) in words]
    cells = column.cells.tolist()
    texts = {c for c in set(cells) if isinstance(c, str) and not _is_whole(c) and key(c) in words}
    is_text = np.fromiter(map(texts.__contains__, cells), bool, len(cells))
    return is_text | _holds(column, values, numbers)


def complaint(column: Column, values: Floats, kept_codes: Sequence[str], is_income: bool) -> str:
    """A message on the values that may be codes, or "". Rows that do not count come as NaN."""
    labels = {
        value: label
        for value, label in column.value_labels.items()
        if value or not _NO_INCOME.search(label)
    }
    is_suspect = _holds(column, values, [*labels, *_odd_codes(column, values, is_income)])
    if kept_codes:
        is_suspect &= ~among(column, values, kept_codes)
    if not is_suspect.any():
        return ""
    codes = np.unique(values[is_suspect])
    typed = [_as_typed(code) for code in codes[:_N_TYPED]]
    shown = [
        f"{text} ({legible(labels[code])})" if code in labels else text
        for code, text in zip(codes, typed, strict=False)
    ]
    found, listed = f"column {legible(column.name)} holds {some(shown)}", ",".join(typed)
    if is_income and len(codes) > 1 and set(values[values > 0]) <= labels.keys():
        return (
            f"{found}, which stand for bands or answers. Give each band's amount with --bands "
            f"{','.join(f'{text}=AMOUNT' for text in typed)}, and list codes for no answer in "
            f"--missing-codes. If the values are amounts, add --keep-codes {listed}"
        )
    return (
        f"{found} in {is_suspect.sum():,} of its rows, from row "
        f"{column.cells.index[is_suspect.argmax()]}. Such a value is often a survey's code, and no "
        f"amount. Leave these rows out with --missing-codes {listed}, or count them as they are "
        f"with --keep-codes {listed}"
    )


def _is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit()


def _odd_codes(column: Column, values: Floats, is_income: bool) -> list[float]:
    """The usual codes that stand out here. Among many amounts, some look like one by chance."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    usual = [*_LONG_CODES, *_SHORT_CODES, *_NEGATIVE_CODES] if is_income else _LONG_CODES
    is_code = _holds(column, distinct, usual)
    highest, odd = distinct[~is_code].max(initial=0), []
    for code, count in zip(distinct[is_code], counts[is_code], strict=True):
        near = counts[~is_code & (np.abs(distinct - code) < _NEAR * abs(code))]
        blends_in = len(near) >= _N_NEAR and count <= _HEAP * np.median(near)
        is_striking = code > 2 * highest or count > max(1, _COMMON * counts.sum())
        if not blends_in and (is_striking or code not in _SHORT_CODES):
            odd.append(code)
    return odd


def _holds(column: Column, values: Floats, codes: Sequence[float]) -> np.ndarray:
    """In Stata's single precision, 999999999 is 1e9."""
    precision = np.float32 if column.cells.dtype == np.float32 else np.float64
    return pd.Index(values).isin(np.array(codes, precision).astype(float))


def _as_typed(value: float) -> str:
    """The code that the codebook gives for a value, which single precision may have rounded."""
    rounded = (code for code in _LONG_CODES if float(np.float32(code)) == value)
    return f"{value if value in _LONG_CODES else next(rounded, value):.15g}"

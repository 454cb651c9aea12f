"""Warns of numbers that read well but may be nobody's: a survey's codes, and rows of totals."""

import re
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from baselines.surveys.table import Column, legible
from econ_env.economics.brackets import Floats

_TOTALS = r"(?:grand[ _]?)?totals?|sum|summe|gesamt|mean|average"
SUMMARY_NAME = rf"(?i:{_TOTALS}|sub-?total|median):?"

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
_SHORT_CODES = [*range(-9, 0), *(last - 10**n for n in range(2, 6) for last in (1, 2, 3))]
_N_SHOWN, _MAX_STATISTICS, _ROUNDING = 5, 8, 1e-4


def holds(column: Column, values: Floats, codes: Sequence[float]) -> np.ndarray:
    """Which values are among the codes. In Stata's single precision, 999999999 is 1e9."""
    precision = np.float32 if column.cells.dtype == np.float32 else np.float64
    return pd.Index(values).isin(np.array(codes, precision).astype(float))


def warn_of_codes(column: Column, values: Floats) -> None:
    """A negative income gets here only to become 0, which is wrong if it is a code."""
    labels = {code: label for code, label in column.value_labels.items() if code != 0}
    suspects = values[holds(column, values, [*_LONG_CODES, *_SHORT_CODES, *labels])]
    if not len(suspects):
        return
    codes = np.unique(suspects)[::-1]
    typed = [_as_typed(code) for code in codes[: 4 * _N_SHOWN]]
    shown = [
        f"{text} ({legible(labels[code])})" if code in labels else text
        for code, text in zip(codes[:_N_SHOWN], typed, strict=False)
    ]
    _warn(
        f"column {legible(column.name)} holds {_some(shown, len(codes))} in {len(suspects):,} of "
        "its rows. Such a value is often a survey's code, and no amount. If so, leave these rows "
        f"out with --missing-codes {','.join(typed)}"
    )


def check_summaries(summaries: Mapping[int, str], rows: pd.Index, source: str) -> None:
    """Refuse a last row with a name such as "Total", and warn of others. `rows` are those kept."""
    if not (named := {row: name.strip() for row, name in summaries.items() if row in rows}):
        return
    last = named.get(rows[-1], "")
    is_alone = len(rows) > 1 and named.get(rows[-2]) != last  # if not, it is a kind of person
    if is_alone and re.fullmatch(_TOTALS, last.rstrip(":"), re.IGNORECASE):
        raise ValueError(f"{source}, row {rows[-1]}: {last!r} is not a person: remove it")
    shown = [f"row {row} is named {named[row]!r}" for row in list(named)[:_N_SHOWN]]
    _warn(f"{_some(shown, len(named))}. Each counts as a person: remove any that is a summary")


def warn_of_total(column: Column, incomes: Floats, weights: Floats, kept: np.ndarray) -> None:
    """The total may be weighted, and may have a median and the like beside it."""
    top = np.where(kept, incomes, -np.inf).argmax()
    for amounts in (incomes, incomes * weights):
        others = np.nan_to_num(np.delete(amounts, top))
        beside = others if top < len(others) / 2 else others[::-1]
        n_statistics = max(0, min(_MAX_STATISTICS, len(others) // 2, len(others) - 3))
        sums = others.sum() - np.append(0, beside[:n_statistics].cumsum())
        is_sum = np.isclose(sums, incomes[top], rtol=_ROUNDING, atol=0).any()
        if is_sum and np.count_nonzero(others) > 1:
            _warn(
                f"column {legible(column.name)}, row {column.cells.index[top]}: "
                f"{incomes[top]:.15g} is the sum of the others. If that row is a total, remove it"
            )
            return


def _as_typed(value: float) -> str:
    """The code that the codebook gives for a value, which single precision may have rounded."""
    rounded = (code for code in _LONG_CODES if float(np.float32(code)) == value)
    return f"{value if value in _LONG_CODES else next(rounded, value):.15g}"


def _some(shown: Sequence[str], n: int) -> str:
    return ", ".join(shown) + (f" and {n - len(shown):,} more" if n > len(shown) else "")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

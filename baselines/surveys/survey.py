"""Reads the people in a survey file: decides which rows count, and says which were left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from baselines.surveys import codes
from baselines.surveys.amounts import complaint, read_amounts
from baselines.surveys.columns import read_columns
from baselines.surveys.encoding import check_encoding
from baselines.surveys.table import Column, SurveyTable, legible, some
from baselines.surveys.totals import find_totals
from curricula import checks
from econ_env.economics.brackets import Floats

_LOSSES = (
    "Count losses as 0 with --losses zero, or leave them out with --losses drop. "
    "List codes for no answer in --missing-codes"
)
_TOTALS = "Leave such rows out with --totals drop, or count them as people with --totals keep"
_STRAYS = "List each value in --bands or in --missing-codes"


@dataclass(frozen=True, eq=False)
class Survey:
    """The arrays have an entry for each row that was kept, in the file's order."""

    incomes: Floats
    weights: Floats | None
    others: dict[str, Floats]  # under the names that they were asked for by
    notes: list[str]  # on which table was read, and which rows were left out or changed


def read_survey(
    path: Path,
    incomes: str = "income",
    weights: str | None = None,
    others: Sequence[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    skip_missing: bool = False,
    missing_codes: Sequence[str] = (),
    keep_codes: Sequence[str] = (),
    bands: Mapping[str, float] | None = None,
    losses: str | None = None,
    totals: str | None = None,
) -> Survey:
    """Read the columns of these names. The keywords are the flags of `econ-env calibrate`.

    A row is left out of all the columns, or of none. Only `others` may hold negative numbers.
    Raises ValueError for whatever is doubtful, unless a keyword decides it.
    """
    decimal = decimal and checks.one_of("decimal mark", decimal, ".,")
    losses = losses and checks.one_of("--losses", losses, ["zero", "drop"])
    totals = totals and checks.one_of("--totals", totals, ["drop", "keep"])
    if encoding:
        check_encoding(encoding)
    names = [incomes, *([weights] if weights else []), *others]
    table, (columns, odd_names) = read_columns(path, names, sheet, encoding)
    rows = _Rows(columns[0].cells.index, np.ones(len(columns[0].cells), bool), [])
    rows.note_source(table, path)
    values = [
        _read(column, decimal, missing_codes, rows, None if i else bands, i == 1 and bool(weights))
        for i, column in enumerate(columns)
    ]
    income, mass = values[0], values[1] if weights else np.ones(len(values[0]))
    found = {}
    if totals != "keep" and not bands:
        found = find_totals(pd.Series(income, rows.numbers), mass, odd_names, rows.kept)
    if totals == "drop":
        rows.leave_out([_Fault(columns[0], rows.numbers.isin(found), "sums up other rows")])

    loss = _Fault(columns[0], income < 0, "is negative", _LOSSES)
    gaps = [_Fault(c, np.isnan(v), "is missing") for c, v in zip(columns, values, strict=True)]
    gaps += [_Fault(columns[1], mass < 0, "is negative")] if weights else []
    rows.leave_out([loss] if losses == "drop" else [])
    rows.leave_out(gaps if skip_missing else [])
    complaints = [rows.set_totals_aside(found, table.name)]
    complaints += rows.complaints(gaps if losses else [loss, *gaps])
    for i in range(bool(bands), len(columns)):
        counted = rows.kept & ((values[i] >= 0) | (i == 0 and losses == "zero"))
        amounts = np.where(counted, values[i], np.nan)
        complaints.append(codes.complaint(columns[i], amounts, keep_codes, is_income=i == 0))
    if any(complaints):  # all at once, so that one run names every flag that is needed
        raise ValueError("\n".join(filter(None, complaints)))
    if not rows.kept.any():
        raise ValueError(f"{table.name} has no rows left. {' '.join(rows.notes)}")

    kept = [each[rows.kept] for each in values]
    if (kept[0] < 0).any():
        rows.notes.append(f"Counted a loss as 0 in {_count(kept[0] < 0)}.")
    extra = dict(zip(others, kept[len(names) - len(others) :], strict=True))
    return Survey(np.maximum(kept[0], 0), kept[1] if weights else None, extra, rows.notes)


class _Fault(NamedTuple):
    column: Column
    is_in_row: np.ndarray
    why: str
    fix: str = "Correct these rows, or leave them out with --skip-missing"


@dataclass
class _Rows:
    """Which rows still count, and why the others do not."""

    numbers: pd.Index
    kept: np.ndarray
    notes: list[str]

    def note_source(self, table: SurveyTable, path: Path) -> None:
        if table.name != str(path):
            self.notes.append(f"Read {table.name}.")
        gaps = np.diff(self.numbers) - 1
        if len(table.header.names) == 1 and gaps.any():  # they may be missing values
            first = self.numbers[gaps.nonzero()[0][0]] + 1
            self.notes.append(
                f"Read one column, and skipped {gaps.sum():,} empty rows, from row {first}."
            )

    def leave_out(self, faults: Sequence[_Fault]) -> None:
        for column, is_in_row, why, _ in faults:
            if (gone := is_in_row & self.kept).any():
                self.notes.append(f"Left out {_count(gone)} where {legible(column.name)} {why}.")
                self.kept &= ~gone

    def complaints(self, faults: Sequence[_Fault]) -> list[str]:
        return [complaint(f.column, f.is_in_row & self.kept, f.why, f.fix) for f in faults]

    def set_totals_aside(self, totals: Mapping[int, str], source: str) -> str:
        """A complaint of those that still count, or "". No other complaint is then about them."""
        is_total = self.numbers.isin(totals) & self.kept
        self.kept &= ~is_total
        shown = some([f"row {row}: {totals[row]}" for row in self.numbers[is_total]], "; ")
        return shown and f"{source}, {shown}. {_TOTALS}"


def _read(
    column: Column,
    decimal: str | None,
    missing_codes: Sequence[str],
    rows: _Rows,
    bands: Mapping[str, float] | None,
    is_weight: bool,
) -> Floats:
    """A column's amounts, or those of its bands. Rows with a code for no answer are left out."""
    if not (missing_codes or bands):
        return read_amounts(column, decimal, is_weight)
    listed = [*missing_codes, *(bands or ())]
    is_word = codes.among(column, np.full(len(column.cells), np.nan), listed)
    values = read_amounts(column._replace(cells=column.cells.mask(is_word)), decimal, is_weight)
    is_code = codes.among(column, values, missing_codes)
    rows.leave_out([_Fault(column, is_code, "is one of --missing-codes")])
    if not bands:
        return values
    amounts = np.full(len(values), np.nan)
    for band, amount in bands.items():
        amounts[codes.among(column, values, [band])] = amount
    is_stray = np.isnan(amounts) & ~np.isnan(values) & rows.kept
    if message := complaint(column, is_stray, "is in no band", _STRAYS):
        raise ValueError(message)
    return amounts


def _count(rows: np.ndarray) -> str:
    return "1 row" if rows.sum() == 1 else f"{rows.sum():,} rows"

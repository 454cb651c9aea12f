"""Reads the people in a survey file: decides which rows count, and says which were left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from baselines.surveys import doubts
from baselines.surveys.amounts import complaint, read_amounts
from baselines.surveys.columns import read_columns
from baselines.surveys.table import Column, legible
from curricula import checks
from econ_env.economics.brackets import Floats

_LOSSES = (
    "Count losses as 0 with --losses zero, or leave them out with --losses drop. "
    "List codes for no answer in --missing-codes"
)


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
    decimal: str | None = None,
    skip_missing: bool = False,
    missing_codes: Sequence[str] = (),
    losses: str | None = None,
) -> Survey:
    """Read the columns of these names. The keywords are the flags of `econ-env calibrate`.

    A row is left out of all the columns, or of none. Only `others` may hold negative numbers.
    Raises ValueError for what no keyword allows, and warns of what is doubtful.
    """
    decimal = decimal and checks.one_of("decimal mark", decimal, ".,")
    losses = losses and checks.one_of("--losses", losses, ["zero", "drop"])
    names = [incomes, *([weights] if weights else []), *others]
    source, (columns, summaries) = read_columns(path, names, sheet)
    notes = [] if source == str(path) else [f"Read {source}."]
    rows = _Rows(np.ones(len(columns[0].cells), bool), notes)
    values = [_read(column, decimal, missing_codes, rows) for column in columns]
    n_own = len(names) - len(others)
    income, mass = values[0], values[1] if weights else np.ones(len(values[0]))

    loss = _Fault(columns[0], income < 0, "is negative", _LOSSES)
    gaps = [_Fault(c, np.isnan(v), "is missing") for c, v in zip(columns, values, strict=True)]
    gaps += [_Fault(columns[1], mass < 0, "is negative")] if weights else []
    rows.leave_out([loss] if losses == "drop" else [])
    rows.leave_out(gaps if skip_missing else [])
    doubts.check_summaries(summaries, columns[0].cells.index[rows.kept], source)
    rows.refuse(gaps if losses else [loss, *gaps])
    if not rows.kept.any():
        raise ValueError(f"{source} has no rows left. {' '.join(rows.notes)}")

    kept = [each[rows.kept] for each in values]
    for column, each in zip(columns[:n_own], kept, strict=False):
        doubts.warn_of_codes(column, each)
    doubts.warn_of_total(columns[0], income, mass, rows.kept)
    if (kept[0] < 0).any():
        rows.notes.append(f"Counted a loss as 0 in {_count(kept[0] < 0)}.")
    extra = dict(zip(others, kept[n_own:], strict=True))
    return Survey(np.maximum(kept[0], 0), kept[1] if weights else None, extra, rows.notes)


class _Fault(NamedTuple):
    column: Column
    is_in_row: np.ndarray
    why: str
    fix: str = "Correct these rows, or leave them out with --skip-missing"


@dataclass
class _Rows:
    """Which rows still count, and why the others do not."""

    kept: np.ndarray
    notes: list[str]

    def leave_out(self, faults: Sequence[_Fault]) -> None:
        for column, is_in_row, why, _ in faults:
            if (gone := is_in_row & self.kept).any():
                self.notes.append(f"Left out {_count(gone)} where {legible(column.name)} {why}.")
                self.kept &= ~gone

    def refuse(self, faults: Sequence[_Fault]) -> None:
        """All faults at once, so that one run names every flag that is needed."""
        messages = [complaint(f.column, f.is_in_row & self.kept, f.why, f.fix) for f in faults]
        if any(messages):
            raise ValueError("\n".join(filter(None, messages)))


def _read(column: Column, decimal: str | None, codes: Sequence[str], rows: _Rows) -> Floats:
    """A column's amounts, with its codes for no answer left out. A code is a word or a number."""
    if not codes:
        return read_amounts(column, decimal)
    words = {code.strip().casefold() for code in codes}
    is_word = np.array([isinstance(c, str) and c.strip().casefold() in words for c in column.cells])
    values = read_amounts(column._replace(cells=column.cells.mask(is_word)), decimal)
    numbers = pd.to_numeric(pd.Series(list(words)), errors="coerce").dropna().tolist()
    is_code = is_word | doubts.holds(column, values, numbers)
    rows.leave_out([_Fault(column, is_code, "is one of --missing-codes")])
    return np.where(is_code, np.nan, values)


def _count(rows: np.ndarray) -> str:
    return "1 row" if rows.sum() == 1 else f"{rows.sum():,} rows"

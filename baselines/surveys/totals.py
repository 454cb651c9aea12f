"""Finds the rows that sum up others, by their names or by their amounts."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from baselines.surveys.table import legible
from econ_env.economics.brackets import Floats

_SUM = r"(?:grand|sub)?[ _-]?tota(?:ls?|le|lt|al)|sum(?:me|a)?|somme|(?:ins)?gesamt(?:summe)?"
_SUMMARY = re.compile(
    rf"(?:{_SUM}|(?:weighted )?(?:mean|average|avg|median)|mittelwert|durchschnitt|moyenne)"
    r"(?: incomes?)?[ :.]*",
    re.IGNORECASE,
)
_MAYBE_SUMMARY = re.compile(rf"\b(?:{_SUM}|all|mean|average)\b", re.IGNORECASE)
N_NAME_COLUMNS = 3
_MAX_STATISTICS, _ROUNDING = 8, 1e-4


def odd_names(first_columns: pd.DataFrame) -> dict[int, str]:
    """The names that a summary may have, by row: none at all, or one with a word like "Total".

    Such a word in a later cell may describe a person, so it only counts as much as no name.
    """
    rows, names = first_columns.index, dict[int, str]()
    first, *later = (cells.tolist() for _, cells in first_columns.items())
    for cells in later:
        words = {c for c in set(cells) if isinstance(c, str) and _SUMMARY.fullmatch(c.strip())}
        names |= {row: "" for row, cell in zip(rows, cells, strict=True) if cell in words}
    for row, name, beside in zip(rows, first, later[0] if later else first, strict=True):
        if isinstance(name, str) and not name.isdigit():
            if not (name := name.strip()):
                names[row] = str(beside).strip()
            elif _MAYBE_SUMMARY.search(name) or _SUMMARY.fullmatch(name):
                names[row] = name
    return dict(sorted(names.items()))


def find_totals(
    incomes: pd.Series, weights: Floats, names: Mapping[int, str], kept: np.ndarray
) -> dict[int, str]:
    """Why each such row is no person. A total may or may not count the rows that are not kept."""
    found = _named(names, incomes.index)
    named = incomes[list(found)].to_numpy()
    rest = ~incomes.index.isin(found) & incomes.notna().to_numpy()
    for counted in (rest, rest & kept) if (rest & ~kept).any() else (rest,):
        rows, values = incomes.index[counted], incomes.to_numpy()[counted]
        is_odd = rows.isin(names)
        for mass in (np.ones(len(rows)), np.nan_to_num(weights[counted])):
            for i, what in _by_amount(values, mass, is_odd, named):
                found.setdefault(rows[i], f"{values[i]:.15g} is {what}")
    return dict(sorted(found.items()))


def _named(names: Mapping[int, str], rows: pd.Index) -> dict[int, str]:
    """A name that two rows in succession share is a kind of person, such as "average"."""
    named = {row: name for row, name in names.items() if _SUMMARY.fullmatch(name)}
    places = zip(rows.get_indexer(list(named)), named.values(), strict=True)
    kinds = {name for (i, name), after in pairwise(places) if after == (i + 1, name)}
    return {
        row: f"{legible(name)} is not a person" for row, name in named.items() if name not in kinds
    }


def _by_amount(
    values: Floats, mass: Floats, is_odd: np.ndarray, named: Floats
) -> Iterator[tuple[int, str]]:
    if _is_close(named, values @ mass).any():  # that total vouches for all of these
        return
    yield from (whole := dict(_grand_total(values, mass))).items()
    parts = dict(_oddly_named(values, mass, is_odd))
    if not parts or 2 * len(parts | whole) < is_odd.sum():  # many have no name, so it is chance
        return
    yield from parts.items()
    if not whole:
        rest = np.delete(np.arange(len(values)), list(parts))
        yield from ((rest[i], what) for i, what in _grand_total(values[rest], mass[rest]))


def _oddly_named(values: Floats, mass: Floats, is_odd: np.ndarray) -> Iterator[tuple[int, str]]:
    """Those that are the sum of the people above or below them, or the sum or mean of all."""
    odd, people = np.flatnonzero(is_odd), np.where(is_odd, 0, values * mass)
    if np.count_nonzero(people) < 2:
        return
    edges = np.r_[-1, odd, len(values)]
    sums = np.diff(np.r_[0, people.cumsum()][edges.clip(0)])
    sums[np.diff(edges) < 3] = np.nan  # it takes two people
    for what, expected in (
        ("the mean of the others", people.sum() / (mass[~is_odd].sum() or np.nan)),
        ("the sum of the rows below it", sums[1:]),
        ("the sum of the rows above it", sums[:-1]),
        ("the sum of the others", people.sum()),
    ):
        yield from ((i, what) for i in odd[_is_close(values[odd], expected) & (values[odd] != 0)])


def _grand_total(values: Floats, mass: Floats) -> Iterator[tuple[int, str]]:
    """The largest, if it is the sum of the others but for statistics at its end of the file."""
    if len(values) < 4:
        return
    top = int(values.argmax())
    others = np.delete(np.arange(len(values)), top)[:: 1 if top < len(values) / 2 else -1]
    amounts = (values * mass)[others]
    sums = amounts.sum() - np.r_[0, amounts[: min(_MAX_STATISTICS, len(others) - 3)].cumsum()]
    for n in np.flatnonzero(_is_close(sums, values[top])):
        beside, people = others[:n], values[others[n:]]
        known = [np.mean(people), np.median(people), np.min(people), np.max(people), len(people)]
        known += [np.std(people), np.std(people, ddof=1), sums[n] / (mass[others[n:]].sum() or 1)]
        if np.count_nonzero(people) > 2 and all(_is_close(known, x).any() for x in values[beside]):
            yield top, "the sum of the others"
            yield from ((i, "a statistic of the others") for i in beside)
            return


def _is_close(values: object, expected: object) -> np.ndarray:
    return np.isclose(np.asarray(values), np.asarray(expected), rtol=_ROUNDING, atol=0)

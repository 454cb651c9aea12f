"""Reads a CSV file, with any of the usual delimiters.

Not by pandas, which notices neither a row with too few or too many cells nor a stray quote when it
reads only some columns. Each of them gives wrong numbers.
"""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import itemgetter
from statistics import mode
from typing import NamedTuple

import pandas as pd

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.encoding import encoding_of
from baselines.surveys.header import N_TOP_ROWS, find_header, likeness
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import N_NAME_COLUMNS, odd_names
from baselines.surveys.unpacking import File

_NO_DELIMITER = "\x1f"  # for a single column
_DELIMITERS = (_NO_DELIMITER, "\t", ";", ",", "|")  # a comma may be part of a name, so it is late
_N_TOP_CELLS, _ROWS_AT_ONCE = 100_000, 20_000
_BLANK = ' \t\n\xa0\x1a"'
_STRAY_QUOTE = "a quote opens a cell and does not close it. Remove the quote, or close it"


class _Layout(NamedTuple):
    header: Header
    delimiter: str
    n_cells: int  # in most rows, which may all end in a delimiter


def tables(file: File, wanted: Sequence[str]) -> list[SurveyTable]:
    """The file's one table, or none if it is not text."""
    if b"\0\0\0\0" in file.start:
        return []
    with file.path.open("rb") as stream:
        file = file._replace(encoding=file.encoding or encoding_of(stream))
    layouts = (_layout(file, delimiter, wanted) for delimiter in _DELIMITERS)
    layout = max(layouts, key=lambda each: likeness(each.header))
    return [SurveyTable(file.name, layout.header, partial(_read, file, layout))]


def _rows(file: File, delimiter: str) -> Iterator[list[str]]:
    """The rows after any BOM. A stray byte does no harm, unless it is in an amount."""
    with file.path.open(encoding=file.encoding, errors="replace") as text:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield from csv.reader(text, delimiter=delimiter, skipinitialspace=True)


def _layout(file: File, delimiter: str, wanted: Sequence[str]) -> _Layout:
    top: list[list[str]] = []
    with reading(file.name, "text"), suppress(csv.Error):  # that one comes again with its row
        for row in islice(_rows(file, delimiter), N_TOP_ROWS):
            top.append(row)
            if sum(map(len, top)) > _N_TOP_CELLS:
                break
    header = find_header(top, wanted)
    people = [row for row in top[header.n_above + 1 :] if any(map(is_amount, row))]
    n_cells = mode(map(len, people)) if people else 0
    is_numbered = all(row[0].isdigit() and row[-1] and len(row) == n_cells for row in people)
    with file.path.open(encoding=file.encoding, errors="replace") as text:
        is_quoted = all(line.startswith('"') for line in islice(text, 2))
    if is_quoted and is_numbered and n_cells == len(header.names) + 1:  # by R's write.table
        header = header._replace(names=["", *header.names], has_amounts=True)
    return _Layout(header, delimiter, n_cells)


def _read(file: File, layout: _Layout, places: Sequence[int]) -> Contents:
    names = layout.header.names
    first = list(range(min(N_NAME_COLUMNS, len(names))))
    kept = sorted({*first, *places})
    narrow = itemgetter(*kept)
    rows = ((number, narrow(cells)) for number, cells in _people(file, layout, places[0]))
    frames, odd = [], dict[int, str]()
    while batch := dict(islice(rows, _ROWS_AT_ONCE)):
        frame = pd.DataFrame(list(batch.values()), list(batch), kept, dtype=object)
        odd |= odd_names(frame[first])
        frames.append(frame[list(set(places))].copy())  # a view would keep the other columns
    frame = pd.concat(frames or [pd.DataFrame(columns=kept)])
    return Contents([Column(names[at], frame[at]) for at in places], odd)


def _people(file: File, layout: _Layout, incomes_at: int) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header that is not empty, with its number in a spreadsheet."""
    width, number = len(layout.header.names), layout.header.n_above + 1
    try:
        for cells in islice(_rows(file, layout.delimiter), number, None):
            number, text = number + 1, "".join(cells)
            if not text.strip(_BLANK):
                continue
            is_usual = len(cells) == width == layout.n_cells and "\n" not in text
            if not is_usual:
                if fault := _fault(cells, layout, incomes_at):
                    raise ValueError(f"{file.name}, row {number}: {fault}")
                cells.extend([""] * (width - len(cells)))
            yield number, cells
    except csv.Error as error:  # an enormous cell
        raise ValueError(f"{file.name}, row {number + 1}: {_STRAY_QUOTE} ({error})") from None


def _fault(cells: list[str], layout: _Layout, incomes_at: int) -> str:
    """Why a row's cells may not be under their names, or ""."""
    delimiter, names = layout.delimiter, layout.header.names
    n_names = max(at for at, name in enumerate(names, 1) if name)
    lines = [line.split(delimiter) for line in delimiter.join(cells).split("\n")]
    incomes = [line[incomes_at].strip(_BLANK) for line in lines if len(line) >= n_names]
    n_people = sum(is_amount(cell) or is_missing(cell) for cell in incomes)
    if n_people > 1 or (n_people and len(cells) < n_names):
        return _STRAY_QUOTE
    if "".join(cells[len(names) :]).strip():
        fix = f"Put quotes around any cell that holds {delimiter!r}, or give every column a name"
        return f"{len(cells)} cells under {len(names)} names. {fix}"
    ends_in_delimiter = layout.n_cells > n_names and not cells[-1]
    n_given = len(cells) - ends_in_delimiter
    if n_given < n_names and any(map(is_amount, cells)):  # a footnote holds no amount
        return f"{n_given} cells under {n_names} names. Add a {delimiter!r} for each empty cell"
    return ""

"""Reads a CSV file, with any of the usual delimiters.

pandas reads the cells. When it reads only some columns, it notices neither a row with too many
cells nor a stray quote, and both give wrong numbers. So each row is checked on its way there.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.encoding import encoding_of
from baselines.surveys.header import N_TOP_ROWS, find_header, likeness
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import N_NAME_COLUMNS, odd_names
from baselines.surveys.unpacking import File

_NO_DELIMITER = "\x1f"  # for a single column
_DELIMITERS = (_NO_DELIMITER, "\t", ";", ",", "|")  # a comma may be part of a name, so it is late
_TOP_LENGTH, _MAX_HEADER_LINES = 1_000_000, 10
_CELLS_AT_ONCE = 1_000_000
_QUOTED = re.compile(r'"[^"]*"')


class _Layout(NamedTuple):
    delimiter: str
    width: int
    amounts_at: int


def tables(file: File, wanted: Sequence[str]) -> list[SurveyTable]:
    """The file's one table, or none if it is not text."""
    if b"\0\0\0\0" in file.start:
        return []
    with file.path.open("rb") as stream:
        file = file._replace(encoding=file.encoding or encoding_of(stream))
    with reading(file.name, "text"), _open(file) as text:
        top = text.read(_TOP_LENGTH)
    if "\0\0" in top[:1000]:
        return []
    lines = list(islice(io.StringIO(top), N_TOP_ROWS))
    headers = {each: find_header(_top_rows(lines, each), wanted) for each in _DELIMITERS}
    delimiter, header = max(headers.items(), key=lambda item: likeness(item[1]))
    if _has_row_names(lines[header.n_above :], delimiter):
        header = header._replace(names=["", *header.names], has_amounts=True)
    return [SurveyTable(file.name, header, partial(_read, file, header, delimiter))]


def _open(file: File) -> TextIO:
    """The text after any BOM. A stray byte does no harm, unless it is in an amount."""
    text = file.path.open(encoding=file.encoding, errors="replace")
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _cells(lines: Iterator[str] | list[str], delimiter: str) -> list[str]:
    """The cells of the first row, which takes several lines if a quoted cell does."""
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])


def _top_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """The row that would start at each line."""
    rows = []
    for i in range(len(lines)):
        try:
            rows.append(_cells(lines[i : i + _MAX_HEADER_LINES], delimiter))
        except csv.Error:  # an enormous cell, so not the header
            rows.append([])
    return rows


def _has_row_names(lines: list[str], delimiter: str) -> bool:
    """R's write.table quotes the names, and starts each row with its number under no name."""
    if len(lines) < 2 or not (_QUOTED.match(lines[0]) and re.match(r'"\d+"', lines[1])):
        return False
    names, *rows = _top_rows([line for line in lines if line.strip()], delimiter)
    return all(len(row) == len(names) + 1 and row[-1] for row in rows[:10])


def _read(file: File, header: Header, delimiter: str, places: Sequence[int]) -> Contents:
    layout = _Layout(delimiter, len(header.names), places[0])
    frames, names, first = [], dict[int, str](), range(min(N_NAME_COLUMNS, layout.width))
    with _open(file) as text:
        _cells(islice(text, header.n_above, None), delimiter)  # passes the title and the header
        rows = _checked_rows(text, header.n_above + 2, layout, file.name)
        while batch := dict(islice(rows, _CELLS_AT_ONCE // (layout.width + 50) + 1)):
            frame = _parse(batch, layout, [*first, *places])
            names |= odd_names(frame.iloc[:, : len(first)])
            frames.append(frame[list(map(str, set(places)))])
    frame = pd.concat(frames or [_parse({}, layout, places)])
    return Contents([Column(header.names[at], frame[str(at)]) for at in places], names)


def _parse(rows: dict[int, str], layout: _Layout, places: Sequence[int]) -> pd.DataFrame:
    names = layout.delimiter.join(map(str, range(layout.width)))
    text = "".join([names, "\n", *rows.values()]).replace("\0", "?")  # NUL would end a cell
    frame = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=layout.delimiter,
        skipinitialspace=True,
        usecols=sorted(set(places)),
        index_col=False,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
    )
    return frame.set_axis(np.fromiter(rows, int, len(rows)))


def _checked_rows(
    text: TextIO, first: int, layout: _Layout, name: str
) -> Iterator[tuple[int, str]]:
    """Each row that is not empty, with its number in a spreadsheet."""
    delimiter, n_delimiters = layout.delimiter, layout.width - 1
    blank = f'{delimiter} \t\n\xa0\x1a"'
    for number, row in enumerate(text, first):
        bare = _QUOTED.sub("", row) if '"' in row else row
        if bare.count(delimiter) != n_delimiters or '"' in bare:
            row = _unusual_row(row, text, layout, f"{name}, row {number}")
        if row.strip(blank):
            yield number, row


def _unusual_row(line: str, text: TextIO, layout: _Layout, where: str) -> str:
    """The whole row that starts with `line`, if it has only cells that are in their places."""
    lines: list[str] = []

    def taken() -> Iterator[str]:
        for each in chain([line], text, [""]):  # only an open quote reaches the last
            lines.append(each)
            yield each

    stray = f"{where}: a quote opens a cell and does not close it. Remove the quote, or close it"
    try:
        cells = _cells(taken(), layout.delimiter)
    except csv.Error as error:
        raise ValueError(f"{stray} ({error})") from None
    if not lines[-1] or _has_swallowed(lines, cells, layout):
        raise ValueError(stray)
    if "".join(cells[layout.width :]).strip():
        raise ValueError(
            f"{where}: {len(cells)} cells under {layout.width} names. Put quotes around any cell "
            f"that holds {layout.delimiter!r}, or give every column a name"
        )
    return "".join(lines)


def _has_swallowed(lines: list[str], cells: list[str], layout: _Layout) -> bool:
    """Whether a stray quote has taken in the cells, or the rows, that follow it."""
    first = lines[0].split(layout.delimiter)
    rows = [first, *(_cells([line], layout.delimiter) for line in lines[1:])]
    full = [row for row in rows if len(row) >= layout.width]
    amounts = [row[layout.amounts_at].strip('"\n ') for row in full]
    n_people = sum(is_amount(cell) or is_missing(cell) for cell in amounts)
    has_lost_cells = len(cells) < layout.width and any('"' in cell for cell in cells)
    return n_people > 1 or (has_lost_cells and bool(full))

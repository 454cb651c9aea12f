"""Reads the sheets of a workbook."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum

from baselines.surveys.header import N_TOP_ROWS, find_header
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import N_NAME_COLUMNS, odd_names
from baselines.surveys.unpacking import File


def tables(file: File, wanted: Sequence[str]) -> Iterator[SurveyTable]:
    """Not by `pd.read_excel`, which before pandas 3.1 takes FALSE and 0 for the same value."""
    with reading(file.name, "a workbook"), file.path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            each.name: book.get_sheet_by_name(each.name).to_python(skip_empty_area=False)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
    for name, rows in sheets.items():
        header = find_header([list(map(_text, row)) for row in rows[:N_TOP_ROWS]], wanted)
        yield SurveyTable(f"{file.name}/{name}", header, partial(_read, rows, header))


def _read(rows: list[list], header: Header, places: Sequence[int]) -> Contents:
    sheet = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object).iloc[header.n_above :]
    is_filled = sheet.ne("")
    body = sheet[is_filled.any(axis="columns")].iloc[1:]
    columns = [Column(header.names[at], _cells(body[at])) for at in places]
    return Contents(columns, odd_names(body[sheet.columns[is_filled.any()][:N_NAME_COLUMNS]]))


def _cells(values: pd.Series) -> pd.Series:
    """A date or a TRUE is a number to Excel, but it is no amount."""
    cells = [value if type(value) in (int, float) else str(value) for value in values]
    return pd.Series(cells, values.index, dtype=object)


def _text(value: object) -> str:
    """A column may be named 2020, which a workbook holds as 2020.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)

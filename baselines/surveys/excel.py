"""Reads the sheets of a workbook, by calamine.

Not by `pd.read_excel`, which before pandas 3.1 takes FALSE and 0 for the same value.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum

from baselines.surveys import xlsx
from baselines.surveys.header import N_TOP_ROWS, find_header
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import N_NAME_COLUMNS, odd_names
from baselines.surveys.unpacking import File


def tables(file: File, wanted: Sequence[str]) -> Iterator[SurveyTable]:
    """A table for each sheet. Only its top is read, until it is chosen."""
    with reading(file.name, "a workbook"):
        book = _open(file, only_tops=True)
        tops = {
            each.name: book.get_sheet_by_name(each.name).to_python(False, N_TOP_ROWS)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
    for name, rows in tops.items():
        header = find_header([list(map(_text, row)) for row in rows], wanted)
        yield SurveyTable(f"{file.name}/{name}", header, partial(_read, file, name, header))


def _open(file: File, only_tops: bool = False) -> CalamineWorkbook:
    with xlsx.edited(file, only_tops) if xlsx.is_xlsx(file) else file.path.open("rb") as stream:
        return CalamineWorkbook.from_filelike(stream)


def _read(file: File, name: str, header: Header, places: Sequence[int]) -> Contents:
    fix = "delete any stray cell far from its table, or save it as CSV"
    with reading(f"{file.name}/{name}", "a sheet", fix):
        sheet = _open(file).get_sheet_by_name(name)
        rows = sheet.to_python(skip_empty_area=False)
    # In the other formats, an error such as #N/A cannot be told from an empty cell.
    keeps_empty = sheet.width == 1 and not xlsx.is_xlsx(file)
    filled = {i: row for i, row in enumerate(rows, 1) if keeps_empty or row.count("") < len(row)}
    body = pd.DataFrame(filled.values(), list(filled), dtype=object).loc[header.n_above + 1 :]
    for (top, at), (bottom, _) in sheet.merged_cell_ranges or []:
        if at in places[1:]:  # not an income, which the rows may have to share
            body.loc[top + 1 : bottom + 1, at] = rows[top][at]
    first = body.columns[body.ne("").any()][:N_NAME_COLUMNS]
    columns = [Column(header.names[at], _cells(body[at].iloc[1:])) for at in places]
    return Contents(columns, odd_names(body[first].iloc[1:]))


def _cells(values: pd.Series) -> pd.Series:
    """A date or a TRUE is a number to Excel, but it is no amount."""
    cells = [value if type(value) in (int, float) else str(value) for value in values]
    return pd.Series(cells, values.index, dtype=object)


def _text(value: object) -> str:
    """A column may be named 2020, which a workbook holds as 2020.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)

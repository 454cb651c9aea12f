"""Reads the sheets of a workbook."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from baselines.surveys.doubts import SUMMARY_NAME
from baselines.surveys.header import N_TOP_ROWS, find_header
from baselines.surveys.table import Column, Contents, Header, Table, reading
from baselines.surveys.unpacking import File


def tables(file: File, wanted: Sequence[str]) -> Iterator[Table]:
    with reading(file.name, "a workbook"), file.path.open("rb") as stream:
        sheets = pd.read_excel(
            stream, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    for name, sheet in sheets.items():
        header = find_header(sheet.head(N_TOP_ROWS).map(str).to_numpy().tolist(), wanted)
        yield Table(f"{file.name}/{name}", header, partial(_read, sheet, header))


def _read(sheet: pd.DataFrame, header: Header, places: Sequence[int]) -> Contents:
    body = sheet.set_axis(sheet.index + 1).iloc[header.n_above + 1 :]
    body = body[body.ne("").any(axis="columns")]
    columns = [Column(header.names[at], body[at].map(_cell).astype(object)) for at in places]
    labels = body[next(at for at in body if sheet[at].ne("").any())].map(str).astype(object)
    return Contents(columns, labels[labels.str.fullmatch(rf"\s*{SUMMARY_NAME}\s*")].to_dict())


def _cell(value: object) -> object:
    """A date or a TRUE is a number to Excel, but it is no amount."""
    return value if type(value) in (int, float) else str(value)

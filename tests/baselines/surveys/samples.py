"""One small survey, and ways to save it."""

import io
import zipfile

import openpyxl
import pandas as pd

INCOMES = [15000, 30000, 50000, 85000]
HEADER = "name,income,w\n"
BODY = "Ann,15000,2\nBo,30000,2\nCy,50000,2\nDi,85000,2\n"
GOOD = HEADER + BODY
FRAME = pd.read_csv(io.StringIO(GOOD))
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]


def stata(frame=FRAME, **options):
    frame.to_stata(file := io.BytesIO(), write_index=False, **options)
    return file.getvalue()


def stata_with(income, dtype, **options):
    frame = FRAME.copy()
    frame.loc[4] = ["Ed", income, 2]
    return stata(frame.astype({"income": dtype}), **options)


def workbook(merged=(), formats=None, far=None, **sheets):
    """`formats` gives cells their number formats, and `far` names a sheet with a stray cell."""
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
    if far:
        book[far]["XFD1048576"] = "x"
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()

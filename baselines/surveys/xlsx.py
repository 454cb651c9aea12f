"""Edits a copy of an .xlsx file, so that calamine reads what Excel shows.

Left alone, it gives an error such as #N/A as an empty cell, drops the currency in a number's
format, panics at an enormous date, and fills in every cell up to a stray one.
"""

import io
import re
from xml.etree import ElementTree
from zipfile import ZipFile

from baselines.surveys.amounts import currency_in
from baselines.surveys.unpacking import File

_FORMULA = rb"(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?"
_STYLED_NUMBER = re.compile(rb' s="(\d+)"(?: t="n")?>' + _FORMULA + rb"<v>([^<]+)")
_STYLE_OF_HUGE = re.compile(rb' s="\d+"(?=[^>]*>' + _FORMULA + rb"<v>-?(?:\d{7}|[\d.]+[eE][+\d]))")
_ROWS_FROM_300 = re.compile(rb'<row r="(?:[3-9]\d\d|\d{4,})".*(?=</sheetData>)', re.DOTALL)
_LOCALE = re.compile(r"\[\$([^]-]*)[^]]*]")  # [$€-407] shows €, and [$-407] nothing


def is_xlsx(file: File) -> bool:
    return any(member.filename == "xl/workbook.xml" for member in file.members)


def edited(file: File, only_tops: bool) -> io.BytesIO:
    """The copy. With `only_tops`, its sheets end below the rows where a header may be."""
    with ZipFile(file.path) as original, ZipFile(result := io.BytesIO(), "w") as copy:
        currencies = _currencies(original)
        for name in original.namelist():
            part = original.read(name)
            if name.startswith("xl/worksheets/"):
                part = _edited_sheet(
                    _ROWS_FROM_300.sub(b"", part) if only_tops else part, currencies
                )
            copy.writestr(name, part)
    result.seek(0)
    return result


def _edited_sheet(sheet: bytes, currencies: list[str]) -> bytes:
    def with_currency(cell: re.Match[bytes]) -> bytes:
        sign = currencies[int(cell[1])].encode()
        return b' t="str"><v>' + sign + cell[2] if sign else cell[0]

    if len(set(currencies) - {""}) > 1:
        sheet = _STYLED_NUMBER.sub(with_currency, sheet)
    return _STYLE_OF_HUGE.sub(b"", sheet).replace(b' t="e"', b' t="str"')


def _currencies(book: ZipFile) -> list[str]:
    """The currency that each style shows, or ""."""
    if "xl/styles.xml" not in book.namelist():
        return []
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    shown = {
        each.get("numFmtId"): currency_in(_LOCALE.sub(r"\1", each.get("formatCode", "")))
        for each in styles.iterfind("{*}numFmts/*")
    }
    return [shown.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*")]

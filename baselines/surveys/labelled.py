"""Reads a file of Stata, SPSS or SAS: its numbers, never the labels that stand for them.

A value that the file declares as missing comes as NaN.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat
from pyreadstat import metadata_container as Metadata

from baselines.surveys.encoding import encoding_of
from baselines.surveys.header import count_found
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import odd_names
from baselines.surveys.unpacking import CATALOG, File

_RAW = "iso-8859-1"  # keeps every byte, as many files are not in the encoding that they declare
_Reader = Callable[..., tuple[pd.DataFrame, Metadata]]
_FORMATS: dict[bytes, tuple[str, _Reader]] = {  # by a pattern for a file's first bytes
    rb"<stata_dta>|[f-s][\0-\2]\x01": ("a Stata file", partial(pyreadstat.read_dta, encoding=_RAW)),
    rb"\$FL[23]": ("an SPSS file", partial(pyreadstat.read_sav, encoding=_RAW)),
    rb"(?s).{40}ASCII SPSS PORT FILE": ("an SPSS file", pyreadstat.read_por),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS file", partial(pyreadstat.read_sas7bdat, encoding=_RAW)),
    rb"HEADER RECORD\*{7}LIB": ("a SAS file", partial(pyreadstat.read_xport, encoding=_RAW)),
}


def is_labelled(file: File) -> bool:
    return any(re.match(start, file.start) for start in _FORMATS)


def tables(file: File, wanted: Sequence[str]) -> list[SurveyTable]:
    _, about = _load(file, metadataonly=True)
    names = _decoded(about.column_names, file)
    header = Header(names, count_found(wanted, names))
    return [SurveyTable(file.name, header, partial(_read, file, header, about))]


def _load(file: File, **options: object) -> tuple[pd.DataFrame, Metadata]:
    kind, read = next(_FORMATS[start] for start in _FORMATS if re.match(start, file.start))
    with reading(file.name, kind):
        return read(str(file.path), disable_datetime_conversion=True, **options)


def _read(file: File, header: Header, about: Metadata, places: Sequence[int]) -> Contents:
    stored = [about.column_names[at] for at in places]
    first = about.column_names[0]  # may name a row that is a total
    first = stored[0] if _is_long_text(first, about) else first
    frame, _ = _load(file, usecols=list({first, *stored}))
    frame.index += 1
    columns = [
        Column(header.names[at], _cells(frame[name], about, file), _labels(name, about, file))
        for at, name in zip(places, stored, strict=True)
    ]
    return Contents(columns, odd_names(frame[[first]]))


def _cells(values: pd.Series, about: Metadata, file: File) -> pd.Series:
    kind = about.readstat_variable_types[values.name]
    if kind != "string":
        return values.astype(np.float32 if kind == "float" else np.float64)
    texts = values if _is_long_text(values.name, about) else _decoded(values.fillna(""), file)
    return pd.Series(texts, values.index, dtype=object)


def _labels(name: str, about: Metadata, file: File) -> dict[float, str]:
    """The labels of a column's numbers. SAS keeps them in catalogs, under a format's name."""
    labels = about.variable_value_labels.get(name, {})
    format_name = _bare(about.variable_to_label.get(name, ""))
    if format_name and not labels:
        for catalog in sorted(file.path.parent.glob(f"*{CATALOG}")):
            with reading(catalog.name, "a SAS catalog", "move it away to do without its labels"):
                _, formats = pyreadstat.read_sas7bcat(str(catalog), encoding=_RAW)
            by_format = {_bare(each): found for each, found in formats.value_labels.items()}
            labels = labels | by_format.get(format_name, {})
    values = pd.to_numeric(pd.Series(list(labels), dtype=object), errors="coerce")  # .a is NaN
    pairs = zip(values, _decoded(labels.values(), file), strict=True)
    return {value: label for value, label in pairs if not np.isnan(value)}


def _bare(format_name: str) -> str:
    """Without its width: pay8.2 is PAY."""
    return format_name.rstrip("0123456789.").upper()


def _is_long_text(name: str, about: Metadata) -> bool:
    """Whether a column is Stata's strL, which pyreadstat reads as UTF-8 or not at all."""
    return about.variable_storage_width[name] == 0


def _decoded(texts: Iterable[str], file: File) -> list[str]:
    raw = [text.encode(_RAW, "replace") for text in texts]
    encoding = file.encoding or encoding_of(raw)
    return [each.decode(encoding, "replace") for each in raw]

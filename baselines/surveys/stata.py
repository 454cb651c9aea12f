"""Reads a Stata file: its numbers, never the labels that stand for them."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from baselines.surveys.encoding import encoding_of
from baselines.surveys.header import places
from baselines.surveys.table import Column, Contents, Header, SurveyTable, reading
from baselines.surveys.totals import odd_names
from baselines.surveys.unpacking import File

_START = re.compile(rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01")  # release, byte order, file type
_RAW = "iso-8859-1"  # keeps every byte, as many files are not in the encoding of their release


def is_stata(file: File) -> bool:
    return _START.match(file.start) is not None


def tables(file: File, wanted: Sequence[str]) -> list[SurveyTable]:
    _, about = _load(file, metadataonly=True)
    names = _decoded(about.column_names, file)
    header = Header(names, sum(bool(places(name, names)) for name in wanted))
    return [SurveyTable(file.name, header, partial(_read, file, header, about))]


def _load(file: File, **options: Any) -> tuple[pd.DataFrame, Any]:
    with reading(file.name, "a Stata file"):
        return pyreadstat.read_dta(
            str(file.path), encoding=_RAW, disable_datetime_conversion=True, **options
        )


def _read(file: File, header: Header, about: Any, places: Sequence[int]) -> Contents:
    stored = [about.column_names[at] for at in places]
    first = about.column_names[0]  # may name a row that is a total
    first = stored[0] if _is_long_text(first, about) else first
    frame, _ = _load(file, usecols=list({first, *stored}))
    frame.index += 1
    columns = [
        _column(header.names[at], frame[name], about, file)
        for at, name in zip(places, stored, strict=True)
    ]
    return Contents(columns, odd_names(frame[[first]]))


def _column(name: str, cells: pd.Series, about: Any, file: File) -> Column:
    kind = about.readstat_variable_types[cells.name]
    labels = about.variable_value_labels.get(cells.name, {})
    labels = {value: label for value, label in labels.items() if not isinstance(value, str)}  # .a
    if kind != "string":
        cells = cells.astype(np.float32 if kind == "float" else np.float64)
    else:
        texts = cells if _is_long_text(cells.name, about) else _decoded(cells, file)
        cells = pd.Series(texts, cells.index, dtype=object)
    return Column(name, cells, dict(zip(labels, _decoded(labels.values(), file), strict=True)))


def _is_long_text(name: str, about: Any) -> bool:
    """Whether a column is a strL, which pyreadstat reads as UTF-8 or not at all."""
    return about.variable_storage_width[name] == 0


def _decoded(texts: Iterable[str], file: File) -> list[str]:
    raw = [text.encode(_RAW) for text in texts]
    encoding = file.encoding or encoding_of(raw)
    return [each.decode(encoding, "replace") for each in raw]

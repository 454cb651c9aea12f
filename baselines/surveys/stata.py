"""Reads a Stata file: its numbers, never the labels that stand for them."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd
from pandas.io.stata import StataReader

from baselines.surveys.header import places
from baselines.surveys.table import Column, Contents, Header, Table, reading
from baselines.surveys.totals import odd_names
from baselines.surveys.unpacking import File

_START = re.compile(rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01")  # release, byte order, file type
_CELLS_AT_ONCE = 2_000_000


class _Reader(StataReader):
    """pandas has no public way to pass over badly encoded text, or to find a column's labels."""

    _lbllist: list[str]

    def _set_encoding(self) -> None:
        self._encoding = "latin-1"  # which keeps every byte, for `_text`

    def labels_by_column(self) -> dict[str, dict[float, str]]:
        named = self.value_labels()
        pairs = zip(self.variable_labels(), self._lbllist, strict=True)
        return {column: named.get(name, {}) for column, name in pairs}


def is_stata(file: File) -> bool:
    return _START.match(file.start) is not None


def tables(file: File, wanted: Sequence[str]) -> list[Table]:
    with reading(file.name, "a Stata file"), _Reader(file.path) as reader:
        labels = reader.labels_by_column()
    names = list(map(_text, labels))
    header = Header(names, sum(bool(places(name, names)) for name in wanted))
    return [Table(file.name, header, partial(_read, file, labels))]


def _read(file: File, labels: dict[str, dict[float, str]], at: Sequence[int]) -> Contents:
    first, *names = (list(labels)[i] for i in (0, *at))
    reader = _Reader(
        file.path,
        columns=list(dict.fromkeys([first, *names])),
        convert_categoricals=False,
        convert_dates=False,
        chunksize=_CELLS_AT_ONCE // (len(labels) + 10),
    )
    with reading(file.name, "a Stata file"), reader:
        frames, odd = [], dict[int, str]()
        for chunk in reader:
            chunk.index += 1
            odd |= odd_names(chunk[[first]])
            frames.append(chunk[list(dict.fromkeys(names))].copy())
    frame = pd.concat(frames or [pd.DataFrame(columns=names)])
    return Contents([_column(name, frame[name], labels[name]) for name in names], odd)


def _column(name: str, cells: pd.Series, labels: dict[float, str]) -> Column:
    if not pd.api.types.is_numeric_dtype(cells):
        cells = pd.Series(list(map(_text, cells)), cells.index, dtype=object)
    return Column(_text(name), cells, value_labels={k: _text(v) for k, v in labels.items()})


def _text(raw: str) -> str:
    """Text as it would come from a CSV file."""
    return raw.encode("latin-1").decode(errors="surrogateescape")

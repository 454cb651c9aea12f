"""Finds the one table in a file that has the columns asked for, and reads them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from baselines.surveys import delimited, excel, labelled
from baselines.surveys.header import place
from baselines.surveys.table import Contents, SurveyTable
from baselines.surveys.unpacking import File, is_named, unpack


def read_columns(
    path: Path, names: Sequence[str], sheet: str | None, encoding: str | None
) -> tuple[SurveyTable, Contents]:
    """The table, and its columns without the empty rows."""
    with TemporaryDirectory() as folder:
        files = (file._replace(encoding=encoding) for file in unpack(path, Path(folder), sheet))
        tables = [table for file in files for table in _tables(file, names)]
        table = _choose(tables, len(names), sheet, path)
        contents = table.read([place(name, table.header.names, table.name) for name in names])
    if contents.columns[0].cells.empty:
        raise ValueError(f"{table.name} has no rows below its header")
    return table, contents


def _tables(file: File, names: Sequence[str]) -> Iterable[SurveyTable]:
    if file.is_workbook:
        return excel.tables(file, names)
    return (labelled if labelled.is_labelled(file) else delimited).tables(file, names)


def _choose(tables: list[SurveyTable], n_names: int, sheet: str | None, path: Path) -> SurveyTable:
    if not tables:
        raise ValueError(f"{path} holds no CSV, Excel, Stata, SPSS or SAS table: save it as CSV")
    if not (tables := [table for table in tables if table.header.names]):
        raise ValueError(f"{path} is empty")
    if not (allowed := [table for table in tables if not sheet or is_named(table.name, sheet)]):
        raise ValueError(f"{path} has no sheet {sheet!r}. It holds {_listed(tables, path)}")
    best = max(allowed, key=lambda table: (table.header.fit, len(table.header.names)))
    rivals = [table for table in allowed if table.header.fit == best.header.fit]
    if len(rivals) > 1 and best.header.n_found == n_names:
        raise ValueError(
            f"{path} has these columns in {_listed(rivals, path)}: choose one with --sheet"
        )
    return best


def _listed(tables: Sequence[SurveyTable], path: Path) -> str:
    return ", ".join(repr(table.name.removeprefix(f"{path}/")) for table in tables[:50])

"""Tables of text and numbers, and their files for a spreadsheet or a paper."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from baselines.storage.files import as_csv, write_text

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[*"},  # which would be read as part of a \\ before them
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    **{"†": r"$^\dagger$", "‡": r"$^\ddagger$"},
}


class Number(str):
    """A figure as a table shows it, which remembers its exact value and half its interval."""

    value: float | None
    half: float | None
    marks: str  # which follow it, and which its table's footnotes explain

    def __new__(
        cls,
        value: float | None,
        interval: Sequence[float] | None = None,
        digits: int | None = None,
        marks: str = "",
    ) -> Self:
        """Larger numbers get fewer decimals, and an interval too small to show is left out."""
        half, text = interval and (interval[1] - interval[0]) / 2, "-"
        if value is not None:
            if digits is None:
                digits = 0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3
            text = f"{round(value, digits) + 0.0:,.{digits}f}"
            text += f" ± {half:,.{digits}f}" if half and round(half, digits) else ""
        number = super().__new__(cls, text + marks)
        number.value, number.half, number.marks = value, half or None, marks
        return number


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_highlighted: int = 0
    caption: str = ""
    slug: str = "table"  # names its files
    footnotes: Sequence[str] = ()  # which, unlike the caption, LaTeX prints

    @property
    def text_below(self) -> str:
        return " ".join([*self.footnotes, self.caption]).strip()


def save_table(path: Path, table: Table) -> None:
    write_text(path, table_as(path.suffix.lower(), table))


def table_as(ending: str, table: Table) -> str:
    """CSV, with exact numbers and a column for each interval, or else LaTeX."""
    return as_csv([_exact(table, row) for row in table.rows]) if ending == ".csv" else _latex(table)


def _exact(table: Table, row: Sequence[str]) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, cell, column in zip(table.header, row, zip(*table.rows, strict=True), strict=True):
        cells[name] = getattr(cell, "value", cell)
        if any(getattr(each, "half", None) for each in column):
            cells[f"{name}, half of its 95% interval"] = getattr(cell, "half", None)
        if any(getattr(each, "marks", "") for each in column):
            marks = getattr(cell, "marks", "")
            notes = [note[2:] for note in table.footnotes if note[0] in marks]
            cells[f"{name}, caution"] = " ".join(notes)
    return cells


def _latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.header, *table.rows))
    whole_row = rf"\multicolumn{{{len(table.header)}}}{{l}}"
    lines = [
        rf"% Needs \usepackage{{booktabs}}. {' '.join(table.caption.split())}".rstrip(),
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        *(rf"{whole_row}{{\footnotesize {_escaped(note)}}} \\" for note in table.footnotes),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(cell: str) -> str:
    text = "".join(_LATEX.get(sign, sign) for sign in " ".join(cell.split()))
    return re.sub("^-", "$-$", text) if getattr(cell, "value", None) else text

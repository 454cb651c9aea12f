"""One offline HTML page of tables and panels. Every text is escaped here, and nowhere else."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from baselines.reports.saving import MARK, figures_beside, save_report
from baselines.reports.tables import Table, table_as
from baselines.storage.files import as_csv, write_bytes

Rows = list[dict[str, Any]]
_Files = dict[str, bytes] | None  # where the figures and tables are collected, if they are wanted

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a run may be called "$x$"
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "svg.hashsalt": "econ-env",
}


class Panel(NamedTuple):
    """A figure, and the tidy rows that `draw(figure, rows)` makes it from."""

    slug: str
    title: str
    caption: str
    rows: Rows
    draw: Callable[[Any, Rows], None]


class Section(NamedTuple):
    title: str
    verdicts: Sequence[str]
    tables: Sequence[Table]
    panels: Sequence[Panel]


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    figures: Path | None,
    overview: Sequence[Panel] = (),
) -> Path:
    """Write the page, and return where it is, which is beside `path` if a user's file lies there.

    `figures` gets each panel as PDF and CSV, each table as CSV and LaTeX, and any overview as PNG.
    """
    css = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
    files: _Files = {} if figures else None
    body = "\n".join(part for section in sections for part in _section(section, files))
    if files is not None and overview:
        files["overview.png"] = render(overview, ["png"], titled=True)["png"]
    html = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      {MARK}>
<title>{escape(title)}</title>
<style>{css}</style>
<h1>{escape(title)}</h1>
<p class="note">{escape(subtitle)}</p>
{body}
</html>
"""
    return save_report(path, html.encode(), figures or figures_beside(path), files or {})


def render(
    panels: Sequence[Panel], formats: Iterable[str], titled: bool = False
) -> dict[str, bytes]:
    """Draw panels side by side in one figure, and encode it in each format."""
    import matplotlib
    from matplotlib.figure import Figure

    from econ_env.base.drawing import write_numbers_out

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.4 * len(panels), 4.2), layout="constrained")
        for part, panel in zip(
            figure.subfigures(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            panel.draw(part, panel.rows)
            if titled:
                part.suptitle(panel.title, fontweight="bold")
        write_numbers_out(figure)
        files = {name: io.BytesIO() for name in formats}
        for name, file in files.items():
            figure.savefig(file, format=name, dpi=110)
            figure.set_layout_engine("none")  # laying out is half the cost, and is done now
    return {name: file.getvalue() for name, file in files.items()}


def save_picture(path: Path, panels: Sequence[Panel]) -> None:
    """Save panels as one PNG, PDF or SVG."""
    if (name := path.suffix[1:].lower()) not in ("png", "pdf", "svg"):
        raise ValueError(f"{path} must end in .png, .pdf or .svg")
    write_bytes(path, render(panels, [name], titled=True)[name])


def _section(section: Section, files: _Files) -> Iterable[str]:
    if section.title:
        yield f"<h2>{escape(section.title)}</h2>"
    yield from (f'<p class="verdict">{escape(verdict)}</p>' for verdict in section.verdicts)
    yield from (_table(table, files) for table in section.tables)
    yield '<div class="panels">'
    yield from (_panel(panel, files) for panel in section.panels if panel.rows)
    yield "</div>"


def _table(table: Table, files: _Files) -> str:
    if files is not None:
        for ending in (".csv", ".tex"):
            files[f"{table.slug}-table{ending}"] = table_as(ending, table).encode()
    header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    rows = [
        ('<tr class="ours">' if i < table.n_highlighted else "<tr>")
        + "".join(f"<td>{escape(cell)}</td>" for cell in row)
        + "</tr>"
        for i, row in enumerate(table.rows)
    ]
    caption = f'<p class="note">{escape(table.text_below)}</p>'
    return f'<div class="scroll"><table><tr>{header}</tr>{"".join(rows)}</table></div>{caption}'


def _panel(panel: Panel, files: _Files) -> str:
    images = render([panel], ["svg"] if files is None else ["svg", "pdf"])
    if files is not None:
        slug = panel.slug
        while f"{slug}.csv" in files:  # a plug-in may give a chart the name of one of ours
            slug += "-chart"
        files |= {f"{slug}.pdf": images["pdf"], f"{slug}.csv": as_csv(panel.rows).encode()}
    source = f"data:image/svg+xml;base64,{base64.b64encode(images['svg']).decode()}"
    return (
        f'<figure><h3>{escape(panel.title)}</h3><img alt="{escape(panel.title)}" src="{source}">'
        f'<figcaption class="note">{escape(panel.caption)}</figcaption></figure>'
    )

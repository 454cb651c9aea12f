"""`econ-env report`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.reports.run_report import page_at, report_on


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Run folders, or folders of them.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="A folder or .html file. By default: DIR if one, else comparison.html."),
    ] = None,
) -> None:
    """Compare runs in one offline page. Runs that differ only in seed are averaged."""
    if out is None:
        out = folders[0] if len(folders) == 1 else Path("comparison.html")
    page, sections = report_on(folders, page_at(out, folders))
    for section in sections:
        terminal.show(*section.tables)
        terminal.say("\n".join(section.verdicts))
    terminal.say(f"Report: {page}")

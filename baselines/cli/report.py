"""`econ-env report`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.reports.run_report import page_at, write_report
from baselines.runs.folder import RunFolder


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
    page = page_at(out)
    is_own = [folder.resolve() for folder in folders] == [page.parent.resolve()]
    if page.name == "report.html" and RunFolder(page.parent).holds_run and not is_own:
        raise ValueError(f"{page} is that run's own report: choose another --out")
    for section in write_report(folders, page.parent, page=page.name):
        terminal.show(*section.tables)
        terminal.say("\n".join(section.verdicts))
    terminal.say(f"Report: {page}")

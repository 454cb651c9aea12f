"""`econ-env report`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.reports.run_report import page_at, report_on
from baselines.suite.running import report_on_suites
from baselines.suite.store import SuiteFolder


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Run folders, folders of them, or suites' folders."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="A folder or .html file. By default: DIR if one, else comparison.html."),
    ] = None,
) -> None:
    """Compare runs, or suites, in one offline page. Runs that differ only in seed are averaged."""
    if out is None:
        out = folders[0] if len(folders) == 1 else Path("comparison.html")
    are_suites = any(SuiteFolder(folder).holds_suite for folder in folders)
    write = report_on_suites if are_suites else report_on
    page, sections = write(folders, page_at(out, folders))
    for section in sections:
        terminal.show_section(section)
    terminal.say(f"Report: {page}")

"""What the commands share: their common options, and how they print. Text is never markup."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich import box, progress
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from baselines.configs.loading import PRESETS
from baselines.reports.page import Section
from baselines.reports.tables import Table, save_table
from baselines.storage.folder import RunFolder


def _table_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".csv", ".tex"):
        raise ValueError(f"--table must end in .csv or .tex, got {path}")
    return path


Source = Annotated[
    str, typer.Argument(metavar="PRESET_OR_YAML", help=f"A YAML file, or: {', '.join(PRESETS)}.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write, or to continue in.")]
Run = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
TableFile = Annotated[
    Path | None,
    typer.Option("--table", callback=_table_file, help="Save the table too: .csv or .tex."),
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a dotted config key.")
]
Processes = Annotated[
    int | None, typer.Option(min=1, max=1024, help="How many at once; by default, one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
]

_PLAIN = {"markup": False, "highlight": False, "emoji": False}
console = Console(**_PLAIN)  # type: ignore[arg-type]
_errors = Console(stderr=True, **_PLAIN)  # type: ignore[arg-type]


def parse_numbers(flag: str, text: str) -> list[float]:
    """Numbers or percentages, between commas, semicolons or spaces."""
    words = re.findall(r"[^\s,;\[\]()]+", re.sub(r"\s+%", "%", text))
    try:
        return [float(word.removesuffix("%")) / (100 if word[-1] == "%" else 1) for word in words]
    except ValueError:
        raise ValueError(f"{flag} takes numbers such as 0.1,0.2 or 30%, got {text!r}") from None


def say(text: object) -> None:
    console.print(str(text), soft_wrap=True)


def complain(level: str, message: object) -> None:
    label = (f"{level}: ", "bold red" if level == "error" else "bold yellow")
    _errors.print(Text.assemble(label, str(message)), soft_wrap=True)


@contextmanager
def resumable(what_is_kept: str) -> Iterator[None]:
    """On Ctrl-C, say how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        say(f"{what_is_kept} Run the same command to continue.")
        raise typer.Exit(130) from None


def note_if_unfinished(folder: RunFolder) -> None:
    if text := folder.why_unfinished():
        complain("warning", text)


def show(*tables: Table, save_as: Path | None = None) -> None:
    """Print tables, and save the first as the `--table` option asks."""
    for table in tables:
        _print(table)
    if save_as:
        save_table(save_as, tables[0])


def show_section(section: Section) -> None:
    """Print a report's section, without its figures."""
    if section.title:
        say(f"\n{section.title}")
    show(*section.tables)
    say("\n".join(section.verdicts))


def _print(table: Table) -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for i, name in enumerate(table.header):
        widest = max(map(len, [*name.split(), *(row[i] for row in table.rows)]))
        grid.add_column(name, justify="right" if i else "left", width=widest + bool(i))
    for i, row in enumerate(table.rows):
        grid.add_row(*map(Text, row), style="bold" if i < table.n_highlighted else None)
    # Wider than the window if need be: a figure that is cut short is worse than a long line.
    width = sum(column.width or 0 for column in grid.columns) + len(grid.columns)
    Console(width=width).print("", grid, "")
    if table.text_below:
        say(table.text_below)


def progress_bar(quiet: bool = False) -> progress.Progress:
    return progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        disable=quiet,
        refresh_per_second=4,
        speed_estimate_period=3600,
    )

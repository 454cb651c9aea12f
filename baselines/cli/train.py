"""`econ-env train`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress

from baselines.cli import terminal
from baselines.cli.terminal import Out, Overrides, Processes, Scheduler, Source, say
from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config, parse_overrides, read_source
from baselines.configs.timetable import announcement
from baselines.reports.comparison_tables import comparison_tables, exploitability_line
from baselines.reports.tables import Number
from baselines.runs.resuming import config_for
from baselines.runs.run import Run
from baselines.runs.several_seeds import train_seeds
from baselines.runs.training import Interrupted, Watcher, train_in
from baselines.storage.folder import RunFolder


def train(
    source: Source,
    out: Out,
    seed: Annotated[int | None, typer.Option(help="The seed, or the first of several.")] = None,
    overrides: Overrides = None,
    n_seeds: Annotated[
        int | None,
        typer.Option("--seeds", min=1, max=1000, help="Train this many seeds, in DIR/seed-N."),
    ] = None,
    processes: Processes = None,
    scheduler: Scheduler = None,
    from_best: Annotated[
        bool, typer.Option("--from-best", help="Continue with the best checkpoint's networks.")
    ] = False,
) -> None:
    """Train a planner, or both sides. The same command continues a stopped or killed run."""
    changes = parse_overrides(overrides or []) | ({} if seed is None else {"seed": seed})
    given = read_source(source, changes)
    if n_seeds:
        _train_several(given, out, n_seeds, processes, scheduler, from_best)
    elif scheduler:
        raise ValueError("--scheduler trains several seeds: add --seeds N")
    else:
        _train_one(config_for(RunFolder(out), given), out, from_best)
    say(f"Report: {out / 'report.html'}\nFigure: {out / 'figures' / 'overview.png'}")


class _Screen(Watcher):
    def __init__(self, bar: Progress) -> None:
        self._bar = bar

    def say(self, text: str) -> None:
        say(text)

    def progress(self, run: Run) -> None:
        steps = run.trainer.timesteps
        if not self._bar.tasks:
            self._bar.start()
            self._bar.add_task("", total=run.plan.budget, completed=steps)
        text = f"step {steps:,}  cap {run.trainer.tax_cap:.0%}"
        if run.history:
            metric = "mean_return" if run.history[-1]["score"] is None else "score"
            text += f"  {metric.removeprefix('mean_')} {Number(run.history[-1][metric])}"
        self._bar.update(self._bar.task_ids[0], completed=steps, description=text)


def _train_one(config: RunConfig, out: Path, from_best: bool) -> None:
    bar = terminal.progress_bar()
    try:
        summary = train_in(RunFolder(out), config, _Screen(bar), from_best)
    except Interrupted as interruption:
        say(interruption)
        raise typer.Exit(128 + interruption.number) from None
    finally:
        if bar.tasks:
            bar.stop()
    best = f"The best planner is from step {summary['best_timesteps']:,}."
    kept = "The final networks are kept." if config.keeps_final else best
    say(f"Stopped at step {summary['timesteps']:,} ({summary['stop_reason']}). {kept}")
    if summary["final"]:  # or else a warning says that the workers gave up
        terminal.show(*comparison_tables(summary["final"]))
    if "exploitability" in summary:
        say(exploitability_line(summary["exploitability"]))


def _train_several(
    given: dict[str, Any],
    out: Path,
    n_seeds: int,
    processes: int | None,
    scheduler: str | None,
    from_best: bool,
) -> None:
    say(announcement(config := load_config(given))[0])
    kept = "Finished seeds are kept." if scheduler else "Every seed is saved."
    with terminal.progress_bar() as bar, terminal.resumable(kept):
        task = bar.add_task(f"{n_seeds} seeds", total=n_seeds * config.total_timesteps)
        how = processes, scheduler, from_best
        sections = train_seeds(given, out, n_seeds, *how, lambda n: bar.update(task, completed=n))
    terminal.show(*sections[0].tables)

"""`econ-env suite`."""

import re
from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.cli.terminal import Out, Overrides, Processes, Scheduler, say
from baselines.configs.loading import parse_overrides
from baselines.jobs import n_cores
from baselines.suite.entrants import from_source
from baselines.suite.learners import BASELINES
from baselines.suite.rules import RULES
from baselines.suite.running import MAX_SEEDS, Progress, failures, run_entrants
from baselines.suite.tasks import TASKS, chosen_tasks

_SOURCES = (
    f"Config files, presets, our baselines ({', '.join(BASELINES)}), or fixed rules "
    f"({', '.join(RULES)}). By default, the baselines."
)


def suite(
    out: Out,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[ALGORITHM]...", help=_SOURCES)
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help=f"Some of {', '.join(TASKS)}. By default, all."),
    ] = None,
    n_seeds: Annotated[
        int, typer.Option("--seeds", min=1, max=MAX_SEEDS, help="How many, from seed 0 on.")
    ] = 10,
    split: Annotated[
        str, typer.Option(metavar="NAME", help="The scored episodes: test, or validation to tune.")
    ] = "test",
    overrides: Overrides = None,
    processes: Processes = None,
    scheduler: Scheduler = None,
) -> None:
    """Score algorithms on the benchmark's tasks, beside our results. It continues after a stop."""
    chosen = chosen_tasks(re.findall(r"[^\s,;]+", " ".join(tasks)) if tasks else None, split)
    changes = parse_overrides(overrides or [])
    entrants = [from_source(each, chosen, changes) for each in dict.fromkeys(sources or BASELINES)]
    bar = terminal.progress_bar()

    def show_progress(progress: Progress) -> None:
        n_done, n_all = progress.n_done, progress.n_all
        if not bar.tasks:
            say(f"{n_all} trainings in all, {n_done} of them done.")
            bar.start()
            bar.add_task("", total=n_all, completed=n_done)
        bar.update(bar.task_ids[0], completed=n_done, description=f"{n_done}/{n_all}")

    try:
        with terminal.resumable("Stopped. Finished seeds are kept."):
            where = processes or n_cores(), scheduler
            results, sections = run_entrants(entrants, out, n_seeds, *where, show_progress)
    finally:
        if bar.tasks:
            bar.stop()
    for section in sections:  # the last table, of each row's seeds and steps, is long
        terminal.show_section(section._replace(tables=section.tables[:-1]))
    say(f"Report: {out / 'report.html'}")
    if failed := failures(results):
        raise ValueError("\n".join([*failed, "The same command tries these seeds again."]))

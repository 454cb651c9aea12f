"""`econ-env tune`."""

from typing import Annotated, Any

import typer

from baselines.cli import terminal
from baselines.cli.terminal import Out, Overrides, Processes, Source, say
from baselines.configs.loading import parse_overrides, read_source
from baselines.jobs import n_cores
from baselines.storage.sparing import latest_result
from baselines.tuning.params import Params, describe, without_annealing
from baselines.tuning.settings import DEFAULT_STUDY


def tune(
    source: Source,
    out: Out,
    trials: Annotated[int, typer.Option(min=1, help="The study's total, no annealing included.")],
    overrides: Overrides = None,
    storage: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A PostgreSQL URL, to share the study between hosts."),
    ] = None,
    study: Annotated[str, typer.Option(help="The study's name in that database.")] = DEFAULT_STUDY,
    processes: Processes = None,
) -> None:
    """Search for the best schedule, and test it against no annealing."""
    from baselines.tuning.configs import plan_study, tune_config  # Optuna is slow to load

    data = read_source(source, parse_overrides(overrides or []))
    spec = plan_study(data, out, trials, storage, study)
    n_trainings = spec.n_trials * spec.settings.n_seeds + 2 * spec.settings.n_verdict_seeds
    bar = terminal.progress_bar()

    def show_progress(trials: list[Any], arms: list[Any]) -> None:
        n_done = sum(len(t.curves if t.state == "RUNNING" else t.seeds) for t in trials + arms)
        n_ended = sum(trial.state != "RUNNING" for trial in trials)
        text = f"{n_ended}/{spec.n_trials} trials" + (", now the verdict" if arms else "")
        if not bar.tasks:
            say(f"{n_trainings} trainings in all, {n_done} of them done.")
            bar.start()
            bar.add_task(text, total=n_trainings, completed=n_done)
        bar.update(bar.task_ids[0], completed=n_done, description=text)

    try:
        n_processes = processes or max(1, n_cores() // spec.subject["n_threads"])
        with terminal.resumable("Stopped. Finished trials are kept."):
            verdict = tune_config(spec, out, n_processes, show_progress)
    finally:
        if bar.tasks:
            bar.stop()
    winner = verdict["winner"]
    spread = "" if winner["spread"] is None else f" (sd {winner['spread']:.2g})"
    value = f"a value of {winner['value']:.4g}{spread}"
    say(f"Best trial: number {winner['number']}, {_in_words(winner['params'])}, at {value}.")
    say(verdict["text"])
    say(f"Chosen: {_in_words(verdict['chosen']['params'])}.")
    budget = spec.subject["total_timesteps"]
    best = latest_result(out / "best.yaml")
    say(f"Config: {best}, which keeps the tuning budget of {budget:,} steps")
    say(f"Report: {out / 'report.html'}")


def _in_words(params: Params) -> str:
    others = (f"{key} {_short(value)}" for key, value in without_annealing(params).items())
    return ", ".join([describe(params), *others])


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)

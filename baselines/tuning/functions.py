"""Tunes the schedule of a user's own training function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from baselines.storage.authors import as_author
from baselines.tuning.params import Params, params_of, schedule_of, without_annealing
from baselines.tuning.planning import make_spec
from baselines.tuning.settings import DEFAULT_STUDY, TuningSettings
from baselines.tuning.tuner import run_study
from curricula import Constant, Gate, Schedule, checks
from curricula.clocks import UNITS
from curricula.curriculum import ScheduleOrTeacherLike, as_schedule_or_teacher


@dataclass(frozen=True)
class Tuned:
    """A study's outcome, as `tune_schedule` returns it.

    Attributes:
        schedule: The schedule to train with. It is `Constant(1)`, which is no annealing, unless the
            verdict is that one helps.
        params: The values to train with for the further keys of `space`.
        value: The chosen trial's value of the study's objective.
        verdict: The test against no annealing, as `verdict.json` holds it, with its "conclusion"
            and its "text".
    """

    schedule: Schedule | Gate
    params: Params
    value: float
    verdict: dict[str, Any]


def tune_schedule(
    train: Callable[..., Any],
    out: str | Path,
    n_trials: int,
    *,
    schedule: ScheduleOrTeacherLike | None = None,
    budget: float = 1.0,
    clock: str | None = None,
    seed: int = 0,
    n_processes: int | None = None,
    storage: str | None = None,
    study: str = DEFAULT_STUDY,
    resume: bool = False,
    **settings: Any,
) -> Tuned:
    """Find the best schedule for a training function, and test it against no annealing.

    The same call continues after a stop. It is refused if the study's trials came from another
    function, or from this one before its code or a value that it reads changed.

    Args:
        train: A function of a schedule and a seed. It returns its learning curve, as (step,
            evaluation return) pairs, or just the final return. No annealing reaches it as
            `Constant(1)`.
        out: The folder for the study's files.
        n_trials: The study's total, up to 100,000. Raise it to go on.
        schedule: A schedule of your own, which is tried too. The other trials keep what of it
            `space` does not search. None adds no such trial.
        budget: What the schedule's clock reads when training ends.
        clock: "episodes", "steps" or "progress". The schedules name it, so that nothing reads them
            on another. None is "progress" where the budget is 1.
        seed: Decides the search, and the seeds that `train` gets.
        n_processes: How many processes train side by side. None trains in this one.
        storage: The URL of a database that several hosts share. None keeps an SQLite file in `out`.
        study: The study's name in that database, by default "econ-env".
        resume: Whether to keep another function's trials as this one's, and go on.
        **settings: Those of a config's `tuning` section: `space`, `search`, `objective`, `n_seeds`
            and `n_verdict_seeds`. Further keys of `space` reach `train` as keywords, which need
            defaults.

    Returns:
        The schedule and other parameters to train with, and the verdict.
    """
    if not callable(train):
        raise TypeError(f"train must be a function of a schedule and a seed, got {train!r:.80}")
    budget = checks.number("budget", budget, low=1e-9)
    tuning = TuningSettings.parse(settings).scaled_to(budget)
    if n_processes is not None:
        n_processes = checks.integer("n_processes", n_processes, 1, 1024)
    subject: dict[str, Any] = {"budget": budget}
    if clock is not None:
        subject["clock"] = checks.one_of("clock", clock, UNITS)
    if own := params_of(None if schedule is None else as_schedule_or_teacher(schedule)):
        subject["schedule"] = own
    with as_author(train, resume) as author:
        spec = make_spec(tuning, subject, own, seed, n_trials, Path(out), storage, study, author)
        objective, describe = partial(_call_user, train, spec.clock), partial(_describe, spec.clock)
        verdict = run_study(objective, describe, spec, Path(out), n_processes)
    params = verdict["chosen"]["params"]
    chosen = _schedule(params, spec.clock)
    return Tuned(chosen, without_annealing(params), verdict["chosen"]["value"], verdict)


def _schedule(params: Params, clock: str | None) -> Schedule | Gate:
    return schedule_of(params, clock) or Constant(1)


def _describe(clock: str | None, params: Params) -> dict[str, Any]:
    schedule = _schedule(params, clock).to_dict()
    return {"format_version": 1, "schedule": schedule, "params": without_annealing(params)}


def _call_user(train: Callable[..., Any], clock: str | None, params: Params, seed: int) -> Any:
    return train(_schedule(params, clock), seed, **without_annealing(params))

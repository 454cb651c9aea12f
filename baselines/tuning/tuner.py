"""Runs a study to its verdict, in this process or in several."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from baselines.jobs import run_jobs
from baselines.tuning import outputs
from baselines.tuning.curves import Curve, as_curve
from baselines.tuning.params import Params
from baselines.tuning.records import TrialRecord
from baselines.tuning.spec import Spec
from baselines.tuning.study import Job, Study
from baselines.tuning.verdict import verdict

Objective = Callable[[Params, int], Any]  # from parameters and a seed to a learning curve
OnProgress = Callable[[list[TrialRecord], list[TrialRecord]], None]  # the trials and the arms

_MAX_DEATHS = 3  # a seed that takes this many processes down with it has crashed
_POLL_SECONDS = 0.25
_REFRESH_SHARE = 0.01  # reading the study for the tables may take this share of the time


def run_study(
    objective: Objective,
    spec: Spec,
    out: Path,
    n_processes: int | None,
    on_progress: OnProgress = lambda trials, arms: None,
) -> dict[str, Any]:
    """Finish the study, write `out`, and return the verdict. With no processes, train here."""
    with Study.joined(spec) as study:
        study.register()
        outputs.write_identity(out, spec)
        tables = _Tables(study, out, on_progress)
        tables.refresh()
        try:
            if n_processes is None:
                _work(objective, study, tables.refresh)
            elif not study.done():
                _supervise(objective, study, n_processes, tables)
        finally:
            tables.refresh()
        trials = study.trials()
        if study.hopeless():
            cause = next(trial.error for trial in trials if trial.error)
            raise ValueError(
                f"the first trials all failed, so the study stopped. The cause: {cause}"
            )
        annealed = [trial for trial in trials if trial.params and trial.same_as is None]
        if annealed and all(trial.error for trial in annealed):
            raise ValueError(
                "every annealed trial failed, so there is nothing to compare: fix the cause, and "
                f"tune into a new folder. The cause: {annealed[0].error}"
            )
        result = verdict(trials, study.arms(), spec.settings.objective)
        outputs.write_results(out, spec, trials, result)
        return result


class _Tables:
    """Rewrites the tables whenever the study has moved."""

    def __init__(self, study: Study, out: Path, on_progress: OnProgress) -> None:
        self._study, self._out, self._on_progress = study, out, on_progress
        self._written: Any = None
        self._next_look = 0.0

    def refresh(self) -> None:
        trials, arms = self._study.trials(), self._study.arms()
        state = [(trial.state, len(trial.curves)) for trial in trials + arms]
        if state != self._written:
            outputs.write_tables(self._out, self._study.spec, trials, arms)
            self._on_progress(trials, arms)
            self._written = state

    def refresh_if_due(self) -> None:
        if time.monotonic() >= self._next_look:
            started = time.process_time()
            self.refresh()
            pause = (time.process_time() - started) / _REFRESH_SHARE
            self._next_look = time.monotonic() + min(pause, 5)


def _supervise(objective: Objective, study: Study, n_processes: int, tables: _Tables) -> None:
    n_restarts = 0

    def may_restart() -> bool:
        """Not without end: a process that dies as it starts never gets to fail a trial."""
        nonlocal n_restarts
        n_restarts += 1
        return n_restarts <= (_MAX_DEATHS + 1) * n_processes * len(study.trials())

    job = partial(_join_and_work, objective, study.spec)
    failures = run_jobs([job] * n_processes, n_processes, tables.refresh_if_due, may_restart)
    if not study.done():
        cause = next(filter(None, failures), "they ended early")
        raise ValueError(f"the tuning processes stopped: {cause}. The same command continues")


def _join_and_work(objective: Objective, spec: Spec) -> None:
    with Study.joined(spec) as study:
        _work(objective, study, lambda: None)


def _work(objective: Objective, study: Study, after_each: Callable[[], None]) -> None:
    """Train free seeds. With none free, wait: one that is taken may yet be dropped."""
    while (job := study.claim()) or not study.done():
        if job:
            study.record(job, _train(objective, job))
            after_each()
        else:
            time.sleep(_POLL_SECONDS)


def _train(objective: Objective, job: Job) -> Curve | str:
    if job.n_deaths >= _MAX_DEATHS:
        return f"seed {job.seed}: its process died {job.n_deaths} times, perhaps out of memory"
    try:
        return as_curve(objective(job.params, job.seed))
    except Exception as error:  # whatever a trial does wrong, the study goes on
        return f"seed {job.seed}: {type(error).__name__}: {error}"[:1000]

"""Runs a study to its verdict, in this process or in several."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.jobs import run_jobs
from baselines.storage.authors import Author
from baselines.tuning import outputs
from baselines.tuning.curves import Curve, as_curve
from baselines.tuning.params import Params
from baselines.tuning.records import TrialRecord, best_of
from baselines.tuning.spec import Spec
from baselines.tuning.study import Job, Study
from baselines.tuning.verdict import verdict

Objective = Callable[[Params, int], Any]  # from parameters and a seed to a learning curve
Describe = Callable[[Params], Mapping[str, Any]]  # from the chosen parameters to `best.yaml`
OnProgress = Callable[[list[TrialRecord], list[TrialRecord]], None]  # the trials and the arms

_MAX_DEATHS = 3  # a seed that takes this many processes down with it has crashed
_POLL_SECONDS = 0.25
_REFRESH_SHARE = 0.01  # reading the study for the tables may take this share of the time


def run_study(
    objective: Objective,
    describe: Describe,
    spec: Spec,
    out: Path,
    n_processes: int | None,
    on_progress: OnProgress = lambda trials, arms: None,
) -> dict[str, Any]:
    """Finish the study, write `out`, and return the verdict. With no processes, train here."""
    with Study.joined(spec) as study:
        study.register()
        if spec.author and not study.authors():
            _adopt_older_trials(objective, study, spec.author)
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
        with study.writing_files():
            outputs.write_results(out, spec, trials, result, describe(result["chosen"]["params"]))
        return result


def _adopt_older_trials(objective: Objective, study: Study, author: Author) -> None:
    """Take over the trials of a release that did not record their function, if it is this one.

    The function must repeat a stored curve of the best annealed trial, and one with no annealing.
    """
    trained = [trial for trial in study.trials() if trial.curves]
    if not trained or study.authors():  # another command may have begun just now
        return
    annealed = [trial for trial in trained if trial.params]
    samples = [trained[0]]
    if annealed:
        samples.append(best_of(annealed) or annealed[0])
    if not (author.resume or all(_repeats(objective, trial) for trial in samples)):
        raise ValueError(
            "the stored study is from an earlier release, which did not record its function, and "
            "this one does not repeat its results. For a new algorithm, choose another folder. If "
            "it is the same algorithm, pass resume=True"
        )
    study.sign()


def _repeats(objective: Objective, trial: TrialRecord) -> bool:
    seed, stored = next(iter(trial.curves.items()))
    curve = as_curve(objective(trial.params, seed))
    return len(curve) == len(stored) and np.allclose(curve, stored, rtol=1e-9, atol=0)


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
            authors = [] if self._study.hopeless() else self._study.authors()  # it starts over
            with self._study.writing_files():
                outputs.write_identity(self._out, self._study.spec, authors)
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

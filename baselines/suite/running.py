"""Runs entrants on their tasks, keeps each result as it comes, and reports them beside ours."""

import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from baselines.jobs import JobError, check_scheduler, run_jobs
from baselines.reports.page import Section
from baselines.reports.suite_report import write_suite_report
from baselines.storage.authors import as_author
from baselines.storage.files import as_csv
from baselines.storage.sparing import write_result
from baselines.suite.attempt import Train, attempt
from baselines.suite.entrants import BASELINES, Entrant, from_function
from baselines.suite.rules import RULES
from baselines.suite.store import Result, SuiteFolder
from baselines.suite.tasks import TASKS, Task, chosen_tasks
from curricula import checks
from econ_env.planners import Policy

if TYPE_CHECKING:
    import pandas as pd

MAX_SEEDS = 1000
REFERENCE = SuiteFolder(Path(__file__).parent / "reference")
ORDER = (*TASKS, *BASELINES, *reversed(RULES))
_COLUMNS = ("task", "algorithm", "seed", "score")


def run_suite(
    train: Train,
    out: str | Path,
    tasks: Sequence[str | Task] | None = None,
    seeds: int | Iterable[int] = 10,
    *,
    name: str = "yours",
    n_processes: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> "pd.DataFrame":
    """Score what `train(task, seed)` returns, and write a report with its row beside ours.

    `train` returns a model or a `Planner`, and takes its envs from `task.make_envs`. `seeds` is a
    count from 0, or a list. The result has a row for each task and seed. A seed that raises or
    overspends has no `score`, and its `error` says why. The same call continues after a stop, and
    tries such seeds again. Training runs in this process, unless `n_processes` or the address of a
    Dask `scheduler` is given.

    The call is refused if `out` holds results under this `name` from another function, or from
    this one before its code or a value that it reads changed. `resume=True` keeps those results as
    this function's, and goes on.
    """
    if n_processes is not None:
        n_processes = checks.integer("n_processes", n_processes, 1, 1024)
    with as_author(train, resume) as author:
        entrant = from_function(train, author, name, chosen_tasks(tasks))
        results, _ = run_entrants([entrant], Path(out), seeds, n_processes, scheduler)
    for failure in failures(results):
        warnings.warn(failure, stacklevel=2)
    return _frame(results)


def reference_results() -> "pd.DataFrame":
    """Our baselines and the fixed rules, with a row for each algorithm, task and seed."""
    return _frame(REFERENCE.read())


class _Entry(NamedTuple):
    entrant: Entrant
    task: Task
    seed: int

    @property
    def key(self) -> tuple[str, str, int]:
        return self.entrant.name, self.task.name, self.seed

    def result(self, figures: Result) -> Result:
        return {
            **dict(zip(("algorithm", "task", "seed"), self.key, strict=True)),
            **{"score": None, "error": None, **figures},
            "task_version": self.task.version,
            "task_digest": self.task.digest,
            "budget": self.task.budget,
            "learns": self.entrant.name not in RULES,
            "code": self.entrant.code,
        }


def run_entrants(
    entrants: Sequence[Entrant],
    out: Path,
    seeds: int | Iterable[int],
    n_processes: int | None,
    scheduler: str | None = None,
    on_progress: Callable[[int, int], None] = lambda n_done, n_all: None,
) -> tuple[list[Result], Section]:
    """Returns these entrants' results, and the report on all that the folder holds."""
    entries = [_Entry(e, task, s) for s in _checked(seeds) for e in entrants for task in e.tasks]
    if scheduler:
        check_scheduler(scheduler)
    with (folder := SuiteFolder(out)).claim():
        found = _finished(folder, entrants)
        waiting = [entry for entry in entries if entry.key not in found]

        def keep(index: int, outcome: Any) -> None:
            entry, has_died = waiting[index], isinstance(outcome, JobError)
            figures, planner = ({"error": str(outcome)}, None) if has_died else outcome
            found[entry.key] = entry.result(figures)
            folder.add(entry.entrant, found[entry.key], planner)
            on_progress(sum(each.key in found for each in entries), len(entries))

        on_progress(len(entries) - len(waiting), len(entries))
        jobs = [partial(_try, entrant.train, task, seed) for entrant, task, seed in waiting]
        if jobs and (n_processes or scheduler):
            run_jobs(jobs, n_processes, on_result=keep, scheduler=scheduler)
        else:
            for index, job in enumerate(jobs):
                keep(index, job())
        section = write_suite_report(stored := folder.read(), REFERENCE.read(), out, ORDER)
        write_result(out / "results.csv", as_csv(list(map(_flat, stored)), _COLUMNS))
    return [found[entry.key] for entry in entries], section


def failures(results: Sequence[Result]) -> list[str]:
    text = "{algorithm} failed on {task} with seed {seed}: {error}"
    return [text.format_map(row) for row in results if row["error"]]


def _checked(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        seeds = range(checks.integer("seeds", seeds, 1, MAX_SEEDS))
    listed = list(islice(seeds, MAX_SEEDS + 1))  # they may never end
    if len(listed) > MAX_SEEDS:
        raise ValueError(f"the number of seeds must be at most {MAX_SEEDS}: give fewer")
    checks.integer("the number of seeds", len(listed), 1)
    return list(dict.fromkeys(checks.integer("a seed", each, 0, 2**32 - 1) for each in listed))


def _finished(folder: SuiteFolder, entrants: Sequence[Entrant]) -> dict[Any, Result]:
    if len({entrant.name.casefold() for entrant in entrants}) < len(entrants):
        raise ValueError("two algorithms have the same name: rename one of their files")
    for entrant in entrants:
        folder.admit(entrant)
    scored = [row for row in folder.read() if not row["error"]]
    return {(row["algorithm"], row["task"], row["seed"]): row for row in scored}


def _try(train: Train, task: Task, seed: int) -> tuple[Result, Policy | None]:
    try:
        figures, planner, _ = attempt(train, task, seed)
    except (Exception, SystemExit) as error:  # whatever one seed does wrong, the others go on
        cause = f"{type(error).__name__}: {error}"[:1000]
        return {"error": cause, "traceback": traceback.format_exc()}, None
    return figures, planner if isinstance(planner, Policy) else None


def _flat(result: Result) -> Result:
    flat = {k: v for k, v in result.items() if k not in ("curve", "traceback", "versions")}
    return flat | {f"{name} version": each for name, each in result.get("versions", {}).items()}


def _frame(results: Sequence[Result]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(map(_flat, results)).astype({"score": float})
    frame = frame[[*_COLUMNS, *frame.columns.drop(list(_COLUMNS))]]
    return frame.sort_values(["algorithm", "task", "seed"], ignore_index=True)

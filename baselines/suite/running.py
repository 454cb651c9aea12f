"""Runs entrants on their tasks, keeps each result as it comes, and reports them beside ours."""

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from baselines.jobs import JobError, check_scheduler, run_jobs
from baselines.reports.page import Section
from baselines.reports.suite_report import named_by_folder, write_suite_report
from baselines.storage.authors import as_author
from baselines.storage.files import as_csv
from baselines.storage.sparing import write_result
from baselines.suite.attempt import Train, attempt
from baselines.suite.entrants import Entrant, from_function
from baselines.suite.learners import BASELINES
from baselines.suite.planner_files import PlannerFile, planner_file
from baselines.suite.rules import RULES
from baselines.suite.store import Result, SuiteFolder
from baselines.suite.tasks import TASKS, Task, chosen_tasks
from curricula import checks

if TYPE_CHECKING:
    import pandas as pd

MAX_SEEDS = 1000
REFERENCE = SuiteFolder(Path(__file__).parent / "reference")
ORDER = (*TASKS, *BASELINES, *reversed(RULES))
_COLUMNS = ("task", "algorithm", "seed", "score")
_SAME_IN_A_REPEAT = ("algorithm", "task_digest", "episodes_digest", "score")


def run_suite(
    train: Train,
    out: str | Path,
    tasks: Sequence[str | Task] | None = None,
    seeds: int | Iterable[int] = 10,
    *,
    name: str = "yours",
    split: str = "test",
    n_processes: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    progress: bool = True,
) -> "pd.DataFrame":
    """Train and score your algorithm on the suite, and write a report with its row beside ours.

    The same call continues after a stop, and tries failed seeds again.

    Args:
        train: A function of a `Task` and a seed. It takes its envs from the task, and returns a
            planner in any form that `econ_env.evaluate` takes.
        out: The folder for the results, the planners and `report.html`.
        tasks: Names in `TASKS`, or tasks. By default, None, all of them.
        seeds: A count from seed 0 on, 10 by default, or a list of seeds.
        name: What the tables call your algorithm, `"yours"` by default.
        split: `"test"`, the default, or `"validation"`, which scores on other episodes. Tune on
            that one. The two never share a row.
        n_processes: How many seeds train at once, each in a process of its own. By default, None,
            they train in turn in this process.
        scheduler: The address of a Dask scheduler whose workers train instead. None by default.
        resume: By default, False, the call is refused if `out` holds results under this `name`
            from another function, or from this one before its code or a value that it reads
            changed. True keeps those results as this function's, and goes on.
        progress: Whether a line on the standard error tells of each seed. True by default.

    Returns:
        A row for each task and seed, with its `score`, its `n_steps` and the path of its `planner`.
        A seed that raised, or broke a rule of the suite, has no `score`, and its `error` says why.
    """
    if n_processes is not None:
        n_processes = checks.integer("n_processes", n_processes, 1, 1024)
    with as_author(train, resume) as author:
        entrant = from_function(train, author, name, chosen_tasks(tasks, split))
        on_progress = _print_progress if progress else None
        results, _ = run_entrants([entrant], Path(out), seeds, n_processes, scheduler, on_progress)
    for failure in failures(results):
        warnings.warn(failure, stacklevel=2)
    return _frame(results)


def reference_results() -> "pd.DataFrame":
    """Read the results that ship with the package: of our baselines, and of the fixed rules.

    Returns:
        A row for each algorithm, task and seed, in the form of `run_suite`'s.
    """
    return _frame(REFERENCE.read())


class Progress(NamedTuple):
    n_done: int
    n_all: int
    latest: Result | None  # None before the first training of a call


class _Outcome(NamedTuple):
    figures: Result
    planner: PlannerFile | None = None


class _Entry(NamedTuple):
    entrant: Entrant
    task: Task
    seed: int

    @property
    def key(self) -> tuple[str, str, int]:
        return self.entrant.name, self.task.digest, self.seed

    def result(self, figures: Result) -> Result:
        return {
            **{"algorithm": self.entrant.name, "task": self.task.name, "seed": self.seed},
            **{"score": None, "error": None, "planner": None, **figures},
            "split": self.task.split,
            "task_version": self.task.version,
            "task_digest": self.task.digest,
            "budget": self.task.budget,
            "ranks": self.task.ranks,
            "learns": self.entrant.name not in RULES,
            "code": self.entrant.code,
        }


def run_entrants(
    entrants: Sequence[Entrant],
    out: Path,
    seeds: int | Iterable[int],
    n_processes: int | None,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> tuple[list[Result], list[Section]]:
    """Run the seeds that `out` lacks. Returns the entrants' results, and the folder's report."""
    entries = [_Entry(e, task, s) for s in _checked(seeds) for e in entrants for task in e.tasks]
    if scheduler:
        check_scheduler(scheduler)
    with (folder := SuiteFolder(out)).claim():
        found = _finished(folder, entrants)
        waiting = [entry for entry in entries if entry.key not in found]

        def tell(latest: Result | None) -> None:
            if on_progress:
                n_done = sum(entry.key in found for entry in entries)
                on_progress(Progress(n_done, len(entries), latest))

        def keep(index: int, outcome: _Outcome | JobError) -> None:
            entry = waiting[index]
            if isinstance(outcome, JobError):
                outcome = _Outcome({"error": str(outcome)})
            figures, planner = _unless_repeated(entry, outcome, found.values())
            found[entry.key] = folder.add(entry.entrant, entry.result(figures), planner)
            tell(found[entry.key])

        tell(None)
        jobs = [partial(_try, entrant.train, task, seed) for entrant, task, seed in waiting]
        if jobs and (n_processes or scheduler):
            run_jobs(jobs, n_processes, on_result=keep, scheduler=scheduler)
        else:
            for index, job in enumerate(jobs):
                keep(index, job())
        stored = folder.read()
        _, sections = write_suite_report(stored, REFERENCE.read(), out / "report.html", ORDER)
        write_result(out / "results.csv", as_csv(list(map(_flat, stored)), _COLUMNS))
    return [found[entry.key] for entry in entries], sections


def report_on_suites(paths: Sequence[Path], page: Path) -> tuple[Path, list[Section]]:
    """Write one report on the results in these folders. Returns where it is, and its sections."""
    paths = list(dict.fromkeys(path.resolve() for path in paths))
    for path in paths:
        if not SuiteFolder(path).holds_suite:
            raise ValueError(f"{path} is no suite's folder: report on runs and on suites apart")
    shared = os.path.commonpath([path.parent for path in paths])
    results = {path.relative_to(shared).as_posix(): SuiteFolder(path).read() for path in paths}
    if not any(results.values()):
        raise ValueError(f"{paths[0]} holds no results yet: wait for a seed to finish")
    return write_suite_report(named_by_folder(results), REFERENCE.read(), page, ORDER)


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


def _finished(
    folder: SuiteFolder, entrants: Sequence[Entrant]
) -> dict[tuple[str, str, int], Result]:
    if len({entrant.name.casefold() for entrant in entrants}) < len(entrants):
        raise ValueError("two algorithms have the same name: rename one of their files")
    for entrant in entrants:
        folder.admit(entrant)
    scored = [row for row in folder.read() if not row["error"]]
    return {(row["algorithm"], row["task_digest"], row["seed"]): row for row in scored}


def _try(train: Train, task: Task, seed: int) -> _Outcome:
    try:
        figures, trained, _ = attempt(train, task, seed)
    except (Exception, SystemExit) as error:  # whatever one seed does wrong, the others go on
        cause = f"{type(error).__name__}: {error}"[:1000]
        return _Outcome({"error": cause, "traceback": traceback.format_exc()})
    try:
        return _Outcome(figures, planner_file(trained, task, figures["tax_cap"]))
    except Exception as error:  # a network of any design may come, and its score must not be lost
        warnings.warn(f"the planner of seed {seed} could not be saved: {error}", stacklevel=1)
        return _Outcome(figures)


def _unless_repeated(entry: _Entry, outcome: _Outcome, others: Iterable[Result]) -> _Outcome:
    """The outcome, or an error if another seed has trained on the same episodes to the same end."""
    if not outcome.figures.get("episodes_digest"):
        return outcome
    result = entry.result(outcome.figures)
    for other in others:
        if all(other.get(key) == result[key] for key in _SAME_IN_A_REPEAT):
            error = (
                f"it repeats seed {other['seed']}, with the same training episodes and the same "
                "score: pass train's seed to the envs and to the learner, as in PPO(seed=seed)"
            )
            return _Outcome({"error": error})
    return outcome


def _print_progress(progress: Progress) -> None:
    result, text = progress.latest, "seeds are done so far"
    if result and result["error"]:
        text = "{task}, seed {seed}: failed. {error}".format_map(result)
    elif result:
        text = "{task}, seed {seed}: score {score:.3f}, {n_steps:,} steps in {seconds:.0f} s"
        text = text.format_map(result)
    print(f"[{progress.n_done}/{progress.n_all}] {text}", file=sys.stderr, flush=True)


def _flat(result: Result) -> Result:
    flat = {k: v for k, v in result.items() if k not in ("curve", "traceback", "versions")}
    return flat | {f"{name} version": each for name, each in result.get("versions", {}).items()}


def _frame(results: Sequence[Result]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(map(_flat, results)).astype({"score": float})
    frame = frame[[*_COLUMNS, *frame.columns.drop(list(_COLUMNS))]]
    return frame.sort_values(["algorithm", "task", "seed"], ignore_index=True)

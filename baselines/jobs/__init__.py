"""One way to run many jobs: in processes here, or on a Dask cluster."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from baselines.jobs.cluster import check_scheduler, on_cluster
from baselines.jobs.processes import Job, JobError, in_processes, n_cores

__all__ = ["JobError", "check_scheduler", "n_cores", "raise_failures", "run_jobs"]


def run_jobs(
    jobs: Sequence[Job],
    n_processes: int | None = None,
    on_tick: Callable[[], None] = lambda: None,
    restart_if: Callable[[], bool] = lambda: False,
    *,
    on_result: Callable[[int, Any], None] = lambda index, result: None,
    scheduler: str | None = None,
) -> list[Any]:
    """Each job's result, or else its `JobError`. `on_tick` is called meanwhile.

    A job whose process dies takes no other with it, and here is started again if `restart_if()`.
    On Ctrl-C, or if a callback raises, the jobs here get SIGTERM and are waited for.
    """
    results: list[Any] = [None] * len(jobs)
    here = in_processes(jobs, n_processes or n_cores(), restart_if)
    with closing(on_cluster(jobs, scheduler) if scheduler else here) as ticks:
        for ended in ticks:
            for index, result in ended.items():
                results[index] = result
                on_result(index, result)
            on_tick()
    return results


def raise_failures(names: Sequence[Any], results: Sequence[Any]) -> None:
    pairs = zip(names, results, strict=True)
    if failed := [f"{name}: {each}" for name, each in pairs if isinstance(each, JobError)]:
        raise JobError("; ".join(failed))

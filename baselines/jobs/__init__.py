"""One way to run many jobs: in processes here, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from baselines.jobs.cluster import check_scheduler, on_cluster
from baselines.jobs.packing import JobError, pack
from baselines.jobs.processes import in_processes, n_cores

__all__ = ["JobError", "check_scheduler", "n_cores", "raise_failures", "run_jobs"]


def run_jobs(
    jobs: Sequence[Callable[[], object]],
    n_processes: int | None = None,
    on_tick: Callable[[], None] = lambda: None,
    restart_if: Callable[[], bool] = lambda: False,
    *,
    on_result: Callable[[int, Any], None] = lambda index, result: None,
    scheduler: str | None = None,
) -> list[Any]:
    """Run the `jobs`, and return each one's result, or else its `JobError`.

    They run in `n_processes` here, or on the workers of the Dask `scheduler` at that address.
    `on_result` gets each job's index and result as it ends, and `on_tick` is called meanwhile.

    A job whose process dies takes no other with it, and here is started again if `restart_if()`.
    On Ctrl-C, or if a callback raises, the running jobs get SIGTERM. Those here are waited for.
    """
    if scheduler:
        ticks = on_cluster(pack(jobs), scheduler)
    else:
        ticks = in_processes(pack(jobs), n_processes or n_cores(), restart_if)
    results: list[Any] = [None] * len(jobs)
    with closing(ticks):
        for ended in ticks:
            for index, outcome in ended.items():
                results[index] = outcome if isinstance(outcome, JobError) else pickle.loads(outcome)
                on_result(index, results[index])
            on_tick()
    return results


def raise_failures(names: Sequence[object], results: Sequence[object]) -> None:
    """Raise one error for all the `results` that are a `JobError`, under their jobs' `names`."""
    pairs = zip(names, results, strict=True)
    failed = [f"{name}: {result}" for name, result in pairs if isinstance(result, JobError)]
    if failed:
        raise JobError("; ".join(failed))

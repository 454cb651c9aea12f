"""Trains one config under several seeds, in `seed-N` folders, and reports on them together."""

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config
from baselines.jobs import JobError, check_scheduler, n_cores, raise_failures, run_jobs
from baselines.reports.page import Section
from baselines.reports.run_report import write_report
from baselines.runs.resuming import config_for
from baselines.runs.training import begin_in, train
from baselines.runs.travelling import Parcel, train_away
from baselines.storage.folder import RunFolder, refuse_other_files


def train_seeds(
    source: Mapping[str, Any],
    out: Path,
    n_seeds: int,
    n_processes: int | None,
    scheduler: str | None,
    from_best: bool,
    on_progress: Callable[[int], None],
) -> list[Section]:
    """`on_progress` is told the steps saved so far, over all seeds."""
    if not any(re.fullmatch(r"seed-\d+", path.name) for path in out.glob("seed-*")):
        refuse_other_files(out, "a folder of seeds")
    config = load_config(source)
    seeds = range(config.seed, config.seed + n_seeds)
    folders = [RunFolder(out / f"seed-{seed}") for seed in seeds]
    runs = [(f, config_for(f, {**source, "seed": s})) for f, s in zip(folders, seeds, strict=True)]

    def tell() -> None:
        on_progress(sum(map(_steps, folders)))

    if scheduler:
        results = _train_on_cluster(runs, scheduler, from_best, tell)
    else:
        jobs = [partial(train, own.to_dict(), f.path, from_best=from_best) for f, own in runs]
        results = run_jobs(jobs, n_processes or max(1, n_cores() // config.n_threads), tell)
    raise_failures([f"seed {seed}" for seed in seeds], results)
    return write_report([folder.path for folder in folders], out)


def _train_on_cluster(
    runs: Sequence[tuple[RunFolder, RunConfig]],
    scheduler: str,
    from_best: bool,
    on_tick: Callable[[], None],
) -> list[JobError | None]:
    """A folder stays locked while its run is away."""
    check_scheduler(scheduler)
    jobs, errors = [], list[JobError | None]([None] * len(runs))

    def receive(index: int, result: Parcel | JobError) -> None:
        if isinstance(result, Parcel):
            result.unpack(runs[index][0])
        error = result.error if isinstance(result, Parcel) else result
        errors[index] = JobError(error) if error else None

    with contextlib.ExitStack() as locks:
        for folder, config in runs:
            if not (folder.has_trained or from_best):
                begin_in(folder, config)
            locks.enter_context(folder.claim())
            sent = config.to_dict(), folder.path.name, Parcel.of(folder)
            jobs.append(partial(train_away, *sent, from_best))
        run_jobs(jobs, on_tick=on_tick, on_result=receive, scheduler=scheduler)
    return errors


def _steps(folder: RunFolder) -> int:
    with contextlib.suppress(ValueError):
        return folder.read_summary()["timesteps"]
    return 0

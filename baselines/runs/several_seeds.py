"""Trains one config under several seeds, in `seed-N` folders, and reports on them together."""

import contextlib
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from baselines.configs.loading import load_config
from baselines.jobs import n_cores, raise_failures, run_jobs
from baselines.reports.page import Section
from baselines.reports.run_report import write_report
from baselines.runs.resuming import config_for
from baselines.runs.training import train
from baselines.storage.folder import RunFolder, refuse_other_files


def train_seeds(
    source: Mapping[str, Any],
    out: Path,
    n_seeds: int,
    n_processes: int | None,
    from_best: bool,
    on_progress: Callable[[int], None],
) -> list[Section]:
    """`on_progress` is told the steps saved so far, over all seeds."""
    if not any(re.fullmatch(r"seed-\d+", path.name) for path in out.glob("seed-*")):
        refuse_other_files(out, "a folder of seeds")
    config = load_config(source)
    seeds = range(config.seed, config.seed + n_seeds)
    folders, jobs = [RunFolder(out / f"seed-{seed}") for seed in seeds], []
    for folder, seed in zip(folders, seeds, strict=True):
        own = config_for(folder, {**source, "seed": seed})  # refuses before any seed starts
        jobs.append(partial(train, own.to_dict(), folder.path, from_best=from_best))
    n_processes = n_processes or max(1, n_cores() // config.n_threads)
    results = run_jobs(jobs, n_processes, lambda: on_progress(sum(map(_steps, folders))))
    raise_failures([f"seed {seed}" for seed in seeds], results)
    return write_report([folder.path for folder in folders], out)


def _steps(folder: RunFolder) -> int:
    with contextlib.suppress(ValueError):
        return folder.read_summary()["timesteps"]
    return 0

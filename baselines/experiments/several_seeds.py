"""Trains one config under several seeds, in `seed-N` folders, and reports on them together."""

import contextlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config
from baselines.experiments.processes import n_cores, run_side_by_side
from baselines.experiments.stored import reconcile
from baselines.experiments.training import train
from baselines.reports.page import Section
from baselines.reports.run_report import write_report
from baselines.runs.folder import RunFolder, refuse_other_files


def train_seeds(
    config: RunConfig,
    out: Path,
    n_seeds: int,
    n_processes: int | None,
    from_best: bool,
    on_progress: Callable[[int], None],
) -> list[Section]:
    """`on_progress` is told the steps saved so far, over all seeds."""
    if not any(re.fullmatch(r"seed-\d+", path.name) for path in out.glob("seed-*")):
        refuse_other_files(out, "a folder of seeds")
    seeds = range(config.seed, config.seed + n_seeds)
    folders = [RunFolder(out / f"seed-{seed}") for seed in seeds]
    configs = [load_config(config, {"seed": seed}) for seed in seeds]
    jobs = []
    for folder, each in zip(folders, configs, strict=True):
        reconcile(folder, each)  # refuses before any seed starts
        jobs.append(partial(train, each.to_dict(), folder.path, from_best=from_best))
    n_processes = n_processes or max(1, n_cores() // config.n_threads)
    failures = run_side_by_side(jobs, n_processes, lambda: on_progress(sum(map(_steps, folders))))
    if failed := [f"seed {s}: {why}" for s, why in zip(seeds, failures, strict=True) if why]:
        raise ValueError("; ".join(failed))
    return write_report([folder.path for folder in folders], out)


def _steps(folder: RunFolder) -> int:
    with contextlib.suppress(ValueError):
        return folder.read_summary()["timesteps"]
    return 0

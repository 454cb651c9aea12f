"""What the benchmarks that train share."""

import argparse
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.jobs import raise_failures, run_jobs
from baselines.runs.resuming import config_for
from baselines.runs.training import train
from baselines.storage.folder import RunFolder
from econ_env.evaluation.intervals import mean_interval

AUDIT = ("gain if surprised, %", "gain if foreseen, %")  # figures of the savings economy


def options_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--scale", type=float, default=1, help="of every budget")
    return parser


def train_all(configs: Mapping[Path, Mapping[str, Any]]) -> None:
    """Train each config into its folder, one on each core. Finished runs are left as they are."""
    waiting = {path: config for path, config in configs.items() if not _is_done(path, config)}
    jobs = [partial(train, config, path) for path, config in waiting.items()]
    raise_failures(list(waiting), run_jobs(jobs))


def _is_done(path: Path, config: Mapping[str, Any]) -> bool:
    folder = RunFolder(path)
    config_for(folder, config)
    return folder.summary.exists() and folder.read_summary()["status"] == "finished"


def mean_and_spread(values: Sequence[float], digits: int) -> str:
    """The mean, with the standard deviation in brackets."""
    spread = f" ({np.std(values, ddof=1):,.{digits}f})" if len(values) > 1 else ""
    return f"{np.mean(values):,.{digits}f}{spread}"


def mean_and_interval(values: Sequence[float], digits: int) -> str:
    """A signed mean, with half its 95% interval."""
    low, high = mean_interval(values) or (0, 0)
    half = f" ± {(high - low) / 2:,.{digits}f}" if len(values) > 1 else ""
    return f"{np.mean(values):+,.{digits}f}{half}"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])

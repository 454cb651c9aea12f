"""Runs that take a moment."""

import csv
import json

import numpy as np

from baselines.configs.loading import load_config
from baselines.storage import checkpoints

SMALL = {
    "n_envs": 8,
    "total_timesteps": 1600,
    "env": {"n_workers": 10, "bracket_cutoffs": [0, 40, 160], "rate_step": 0.1, "n_periods": 4},
    "evaluation": {"n_evaluations": 8, "n_episodes": 4, "n_final_episodes": 5},
    "curriculum.schedule": [0.05, 2],
    "hyperparameters.batch_size": 40,
    "hyperparameters.net_arch": [8],
}
OFF_POLICY = {
    "hyperparameters.learning_starts": 160,
    "hyperparameters.buffer_size": 400,
    "hyperparameters.train_freq": 3,
}


def tiny(preset="ppo", **changes):
    """A preset, made small. Write dotted keys with a double underscore."""
    small = SMALL | (OFF_POLICY if preset in ("sac", "td3") else {})
    return load_config(preset, small | {k.replace("__", "."): v for k, v in changes.items()})


def rows(file):
    with file.open(newline="") as lines:
        return list(csv.DictReader(lines))


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def newest_checkpoint(folder):
    return max((folder / "checkpoints").glob("*.npz"))


def assert_same_run(folder, other):
    """The same weights, result and metrics, wall time aside."""
    for read in (
        lambda f: checkpoints.read(newest_checkpoint(f))["trainer"],
        lambda f: dict(np.load(f / "planner.npz")),
        lambda f: summary(f) | {"wall_time": None},
        lambda f: [row | {"wall_time": None} for row in rows(f / "metrics.csv")],
    ):
        np.testing.assert_equal(read(folder), read(other))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

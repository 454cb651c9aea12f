"""Do new workers ever give up by themselves? The cold start's output with no tax, on many seeds."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baselines import make_vec_env
from benchmarks import trials

N_ENVS, SEED_GAP = 32, 1000


class Trial(NamedTuple):
    steps: int
    seed: int


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/untaxed-start.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(4000, 4050))
    parser.add_argument("--steps", type=int, default=9_600)
    options = parser.parse_args()
    trials.run([Trial(options.steps, seed) for seed in options.seeds], measure, options.out)


def measure(trial):
    """The mean output of the last step, which ends an episode."""
    envs = make_vec_env("ColdStartGatherTradeBuild-v0", N_ENVS, seed=trial.seed * SEED_GAP)
    envs.reset()
    for _ in range(trial.steps // N_ENVS):
        *_, infos = envs.step(np.zeros((N_ENVS, 7), int))
    return {"output": round(np.mean([info["productivity"] for info in infos]))}


if __name__ == "__main__":
    main()

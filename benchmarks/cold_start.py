"""The demo's open and annealed arms on many seeds: how soon each economy works, and how it ends."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks import trials
from examples import demo


class Trial(NamedTuple):
    arm: str
    steps: int
    seed: int


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/cold-start.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(2000, 2010))
    parser.add_argument("--steps", type=int, default=demo.TASK.budget)
    options = parser.parse_args()
    arms = demo.ANNEALED, demo.OPEN
    wanted = [Trial(arm, options.steps, seed) for seed in options.seeds for arm in arms]
    trials.run(wanted, measure, options.out)


def measure(trial):
    task = replace(demo.TASK, budget=trial.steps, adapt_steps=trial.steps // 10)
    figures = demo.run_arm(trial.arm, task, trial.seed, n_frames=0, steps={})
    return {
        "works_at": figures["works_at"],
        "welfare": round(figures["welfare"], 2),
        "audited": round(figures["value"], 2),
        "died": figures["died"],
    }


if __name__ == "__main__":
    main()

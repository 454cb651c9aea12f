"""The mask's ablation: our tuned PPO under four masks, on the tasks whose workers learn.

All arms of a seed meet the same worlds and the same new workers, so their leads are true pairs.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from baselines import run_suite
from baselines.reports.tables import Number
from econ_env.evaluation.intervals import mean_interval

ARMS = {  # each one's keywords of `train_baseline`
    "open": {"curriculum": None},
    "annealed": {},
    "gated": {"curriculum": {"kind": "gated"}},
    "untaxed-start": {"curriculum": None, "overrides": {"hyperparameters.untaxed_start": True}},
}
N_SEEDS = {"cold-start": 30, "world": 10, "labor-learners": 10}
FIRST_SEED = 3000  # no preset was tuned on these


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/mask"))
    parser.add_argument("--tasks", nargs="+", choices=N_SEEDS, default=list(N_SEEDS))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS), help="beside open")
    parser.add_argument("--seeds", type=int, help="how many, in place of each task's own number")
    parser.add_argument("--processes", type=int, help="by default, all trains in this one")
    options = parser.parse_args()
    results = []
    for task in options.tasks:
        seeds = range(FIRST_SEED, FIRST_SEED + (options.seeds or N_SEEDS[task]))
        for arm in dict.fromkeys(["open", *options.arms]):
            settings = {"name": arm, "n_processes": options.processes}
            train_arm = partial(train, ARMS[arm])
            results.append(run_suite(train_arm, options.out, task, seeds, **settings))
    print_leads(pd.concat(results))
    print(f"Report: {options.out / 'report.html'}")


def train(keywords, task, seed):
    return task.train_baseline("ppo", seed, **keywords)


def print_leads(results):
    """Each arm's lead over the open mask, on the seeds that both have scored."""
    for task, rows in results.groupby("task", sort=False):
        scores = rows.pivot(index="seed", columns="algorithm", values="score")
        for arm in scores.columns.drop("open"):
            leads = (scores[arm] - scores["open"]).dropna()
            lead = Number(leads.mean(), mean_interval(leads))
            print(f"{task}: {arm} leads the open mask by {lead}, on {len(leads)} seeds")


if __name__ == "__main__":
    main()

"""Does annealing harm a learner that was not tuned for it? Each is set beside its open mask."""

import argparse
import itertools
import warnings
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO, SAC

from baselines import TASKS, make_vec_env
from baselines.trainers.sb3.heads import MaskableGridPolicy
from benchmarks import trials
from econ_env.evaluation.score import assess

LEARNERS = ("PPO", "continuous PPO", "MaskablePPO", "SAC")
OPEN = "open"
N_ENVS, SEED_GAP = 32, 1000  # seeds lie apart, so that no two share a replica's episodes
DISCOUNTS = {"dynamic": 0.9, "savings": 0.96}
PLAIN_SAVINGS = replace(TASKS["savings"], env_kwargs={}, n_episodes=1)  # the default economy
SAVINGS_FLAT_RATE = 0.35  # the one with the highest return


class Trial(NamedTuple):
    task: str
    steps: int
    schedule: str  # "WARMUP SLOPE", or OPEN
    learner: str
    seed: int


SCHEDULES = {
    ("labor", 96_000): ["100 0.01", "0 0.004"],
    ("labor", 384_000): ["180 0.00167"],
    ("labor-learners", 64_000): ["10 0.01"],
    ("dynamic", 256_000): ["120 0.0025", "0 0.0015"],
    ("savings", 128_000): ["15 0.1", "0 0.03"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/penalty.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--learners", nargs="+", default=LEARNERS, choices=LEARNERS)
    options = parser.parse_args()
    trials.run(all_trials(options.learners, options.seeds), measure, options.out)


def all_trials(learners, seeds):
    for (task, steps), schedules in SCHEDULES.items():
        for rest in itertools.product([OPEN, *schedules], learners, seeds):
            yield Trial(task, steps, *rest)


def measure(trial):
    """The trained planner's return on the task's test episodes, as a share of a reference's."""
    task = PLAIN_SAVINGS if trial.task == "savings" else TASKS[trial.task]
    continuous = trial.learner in ("continuous PPO", "SAC")
    schedule = None if trial.schedule == OPEN else list(map(float, trial.schedule.split()))
    keywords = {"tax_annealing_schedule": schedule}
    envs = make_vec_env(task.id_for(continuous), N_ENVS, env_kwargs=keywords)
    with warnings.catch_warnings(action="ignore"):
        model = new_model(trial, envs).learn(trial.steps)
    episodes, reference = task.episodes(continuous), task.reference
    if task is PLAIN_SAVINGS:
        flat = [SAVINGS_FLAT_RATE] * envs.config.n_instruments
        reference = assess(flat, episodes, scored=False).mean_return
    return {"score": round(assess(model, episodes, scored=False).mean_return / reference, 4)}


def new_model(trial, envs):
    shared = {"gamma": DISCOUNTS.get(trial.task, 0), "seed": trial.seed * SEED_GAP, "device": "cpu"}
    if trial.learner == "SAC":
        return SAC(
            "MlpPolicy", envs, ent_coef=0.002, policy_kwargs={"net_arch": [64, 64]}, **shared
        )
    shared |= {"n_steps": 10, "batch_size": 320}
    if trial.learner == "MaskablePPO":  # the stock network, with all brackets in one softmax call
        return MaskablePPO(MaskableGridPolicy, envs, policy_kwargs={"smooth_head": False}, **shared)
    return PPO("MlpPolicy", envs, **shared)


if __name__ == "__main__":
    main()

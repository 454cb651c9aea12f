"""Enters stock PPO in the suite, with the manual's discounts, and a mask in the cold start."""

import argparse

from stable_baselines3 import PPO

from baselines import CurriculumCallback, run_suite

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, help="fewer than each task's budget")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--tasks", nargs="+")
options = parser.parse_args()


def train(task, seed):
    gamma = 0 if task.name in ("labor", "jobs", "labor-learners") else 0.9
    settings = {"n_steps": 10, "batch_size": 320, "gamma": gamma, "learning_rate": 5e-4}
    model = PPO("MlpPolicy", task.make_envs(32, seed), seed=seed, **settings)
    schedule = (30, 0.01) if task.name == "cold-start" else None
    return model.learn(options.steps or task.budget, CurriculumCallback(schedule))


results = run_suite(train, "runs/suite", options.tasks, options.seeds, name="stock-ppo")
print(results.groupby("task").score.mean().to_string())
print("Report: runs/suite/report.html")

"""Tune a schedule for your own env and training function: here, Pendulum's torque limit."""

import argparse

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from baselines import tune_schedule
from curricula import AnnealedMask

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)
parser.add_argument("--trials", type=int, default=2)
arguments = parser.parse_args()


def train(schedule, seed):
    env = AnnealedMask(gym.make("Pendulum-v1"), schedule, clock="progress", budget=arguments.steps)
    model = PPO("MlpPolicy", env, gamma=0.9, n_steps=256, learning_rate=1e-3, seed=seed)
    test_env = Monitor(gym.make("Pendulum-v1"))
    test_env.reset(seed=1_000_000 + seed)
    return evaluate_policy(model.learn(arguments.steps), test_env, n_eval_episodes=5)[0]


tuned = tune_schedule(train, "runs/tune-pendulum", arguments.trials, n_seeds=1, n_verdict_seeds=2)
print(tuned.schedule)
print(tuned.verdict["text"])

"""SAC on continuous rates. It cannot read a mask, so the env holds its rates to the cap."""

import argparse

import gymnasium as gym
from stable_baselines3 import SAC

import econ_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)
steps = parser.parse_args().steps

env = gym.make("TaxEconomyContinuous-v0", tax_annealing_schedule=(20, 0.005))
model = SAC("MlpPolicy", env, gamma=0, train_freq=4, seed=0).learn(steps)

cap = env.unwrapped.tax_cap
result = econ_env.evaluate(model, "TaxEconomyContinuous-v0", n_episodes=20, tax_cap=cap)
print(f"cap {cap:.0%}, score {result.score:.3f}")

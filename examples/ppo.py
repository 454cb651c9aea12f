"""Stock PPO on one env that anneals itself: no wrapper, no callback."""

import argparse

import gymnasium as gym
from stable_baselines3 import PPO

import econ_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000)
steps = parser.parse_args().steps

# No tax for 200 episodes, then the mask opens over 2,000 more: about ten of PPO's updates.
env = gym.make("TaxEconomy-v0", tax_annealing_schedule=(200, 0.0005))
model = PPO("MlpPolicy", env, seed=0).learn(steps)

result = econ_env.evaluate(model, "TaxEconomy-v0", n_episodes=20)
print(f"cap {env.unwrapped.tax_cap:.0%}, score {result.score:.3f}")

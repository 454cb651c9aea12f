"""MaskablePPO on the native batch, with the mask on the trainer's clock."""

import argparse

from sb3_contrib import MaskablePPO

import econ_env
from baselines import CurriculumCallback, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000)
steps = parser.parse_args().steps

envs = make_vec_env("TaxEconomy-v0", n_envs=32, seed=0)
# Rates do not affect later periods, so the discount is 0.
model = MaskablePPO(
    "MlpPolicy", envs, gamma=0, n_steps=10, batch_size=320, n_epochs=4, learning_rate=2e-3, seed=0
)
# The mask opens from 5% to 45% of the budget, however many envs there are.
model.learn(steps, callback=CurriculumCallback((0.05, 2.5), clock="progress"))

print(f"score {econ_env.evaluate(model, 'TaxEconomy-v0', n_episodes=20).score:.3f}")

"""Evaluate while training, stop on a plateau, then save, load, play and train on.

`CurriculumCallback` keeps the evaluation env under training's cap, and puts that cap into every
file that the model is saved to.
"""

import argparse
from pathlib import Path

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback

from baselines import CurriculumCallback, StopperCallback, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000)
parser.add_argument("--out", type=Path, default=Path("runs/eval-callback"))
arguments = parser.parse_args()
out, schedule = arguments.out, (0.05, 2.5)

envs = make_vec_env("TaxEconomy-v0", n_envs=16, seed=0)
eval_envs = make_vec_env("TaxEconomy-v0", n_envs=50, seed=1_000_000)  # far from training's seeds
curriculum = CurriculumCallback(schedule, clock="progress")
evaluation = EvalCallback(
    eval_envs, n_eval_episodes=50, eval_freq=100, best_model_save_path=str(out), verbose=0
)
plateau = StopperCallback({"name": "plateau", "patience": 20}, evaluation)

model = PPO("MlpPolicy", envs, gamma=0, n_steps=20, learning_rate=1e-3, n_epochs=4, seed=0)
model.learn(arguments.steps, callback=[curriculum, evaluation, plateau])
model.save(out / "model")

# Play the best model, with the mask open.
best, env = PPO.load(out / "best_model"), gym.make("TaxEconomy-v0", render_mode="ansi")
observation, _ = env.reset(seed=2_000_000)
for _ in range(10):
    observation, *_ = env.step(best.predict(observation, deterministic=True)[0])
print(env.render())

# Train on from where the clock stopped, as another script would.
envs = make_vec_env("TaxEconomy-v0", n_envs=16)
curriculum = CurriculumCallback(schedule, clock="progress")
PPO.load(out / "model", envs).learn(320, callback=curriculum)
print(f"resumed at cap {curriculum.tax_cap:.0%}, best return {evaluation.best_mean_reward:.3f}")

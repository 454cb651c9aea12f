"""Trains the world's workers through PettingZoo, with SuperSuit and sb3-contrib's MaskablePPO.

The workers share one policy, and pay US federal rates. Labor is cheaper than by default, because
a learner with so few steps would otherwise learn only to stand still. Needs SuperSuit.
"""

import argparse

import numpy as np
import supersuit
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecEnvWrapper

import econ_env

N_GAMES = 8


class HandOverMasks(VecEnvWrapper):
    """PettingZoo puts masks in the observations, and MaskablePPO asks the env for them."""

    def __init__(self, envs):
        super().__init__(envs, observation_space=envs.observation_space["observation"])

    def reset(self):
        return self._split(self.venv.reset())

    def step_wait(self):
        seen, *rest = self.venv.step_wait()
        return self._split(seen), *rest

    def has_attr(self, name):
        return name == "action_masks"

    def env_method(self, name):
        return self.masks

    def _split(self, seen):
        self.masks = seen["action_mask"].copy()
        return seen["observation"].copy()


def make_envs(seed):
    """A vector env in which each worker of each game is one env."""
    planner = econ_env.planners.USFederal()
    env = econ_env.parallel_env("GatherTradeBuild-v0", planner=planner, labor_cost=0.05)
    envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
    games = supersuit.concat_vec_envs_v1(envs, N_GAMES, base_class="stable_baselines3")
    games.venv.reset(seed=seed)  # SB3's own seeding does not reach them
    return HandOverMasks(games)


def mean_return(model):
    """A worker's gain in utility over one episode."""
    envs, total, done = make_envs(1000), 0.0, False
    observations = envs.reset()
    while not np.all(done):
        actions, _ = model.predict(observations, action_masks=envs.masks)
        observations, rewards, done, _ = envs.step(actions)
        total += rewards.mean()
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000, help="summed over the workers")
    steps = parser.parse_args().steps
    set_random_seed(0)
    settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 3, "learning_rate": 1e-3}
    model = MaskablePPO("MlpPolicy", make_envs(0), ent_coef=0.02, device="cpu", **settings)
    print(f"a worker's return before training: {mean_return(model):.1f}")
    model.learn(steps)
    print(f"and after: {mean_return(model):.1f}")


if __name__ == "__main__":
    main()

"""Trains the world's workers through PettingZoo, with SuperSuit and Stable-Baselines3's PPO.

The workers share one policy, and pay US federal rates. Needs `pip install supersuit`.
"""

import argparse

import numpy as np
import supersuit
from stable_baselines3 import PPO

import econ_env


def make_env():
    return econ_env.parallel_env("GatherTradeBuild-v0", planner=econ_env.planners.USFederal())


def mean_result(model, n_episodes=3):
    """The coin that the workers end with, and their mean utility."""
    env, results = make_env(), []
    for seed in range(n_episodes):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            stacked = {
                key: np.stack([seen[w][key] for w in env.agents]) for key in seen["worker_0"]
            }
            seen, *_ = env.step(dict(zip(env.agents, model.predict(stacked)[0], strict=True)))
        workers = env.snapshot()
        results.append((workers["coin"].sum(), workers["utility"].mean()))
    return "productivity {:.0f}, mean utility {:.1f}".format(*np.mean(results, axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000, help="summed over the workers")
    steps = parser.parse_args().steps
    # Each worker becomes one env of a vector env. PPO sees the action mask as an input, and an
    # action that the mask forbids is a wait.
    envs = supersuit.pettingzoo_env_to_vec_env_v1(make_env())
    envs = supersuit.concat_vec_envs_v1(envs, 8, base_class="stable_baselines3")
    settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 2, "learning_rate": 1e-3}
    model = PPO("MultiInputPolicy", envs, gamma=0.998, ent_coef=0.025, device="cpu", **settings)
    print("before:", mean_result(model))
    model.learn(steps)
    print("after: ", mean_result(model))


if __name__ == "__main__":
    main()

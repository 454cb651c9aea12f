"""Whether workers learn from nothing at their defaults: `python -m benchmarks.from_nothing`."""

import multiprocessing

import gymnasium as gym
import numpy as np

from baselines.jobs import n_cores
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess

_WORLD, _LABOR = "LearningGatherTradeBuild-v0", "LearningTaxEconomy-v0"


def output(env_id: str, n_envs: int, rate: float, n_steps: int, seed: int) -> float:
    """The productivity of the workers, frozen, after this many steps under a flat rate."""
    envs = gym.make_vec(env_id, n_envs)
    actions = np.full((n_envs, 7), round(rate * 20))
    envs.reset(seed=1000 * seed)
    for _ in range(n_steps // n_envs * 11 // 10):  # every eleventh call is a reset
        envs.step(actions)
    return assess(
        [rate] * 7, Episodes(env_id, {"workers": envs.workers}), scored=False
    ).productivity


def main() -> None:
    exact = assess([0.4] * 7, Episodes("TaxEconomy-v0"), scored=False).productivity
    with multiprocessing.get_context("spawn").Pool(n_cores()) as pool:
        jobs = [(_LABOR, 1, 0.4, 10_000, seed) for seed in range(100, 110)]
        print("labor, over exact income:", np.divide(pool.starmap(output, jobs), exact).round(3))
        # They have felt the whole cost of labor for the last 2,800 of these steps.
        jobs = [(_WORLD, (1, 8, 32)[seed % 3], 0.0, 12_800, seed) for seed in range(100, 130)]
        print("world, untaxed output:", np.round(pool.starmap(output, jobs)))


if __name__ == "__main__":
    main()

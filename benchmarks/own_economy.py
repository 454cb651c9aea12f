"""What each change to the labor economy costs: `python -m benchmarks.own_economy`."""

from functools import partial

import gymnasium as gym
import numpy as np

import econ_env  # noqa: F401
from benchmarks.timing import fastest

CASES = {
    "no change": {},
    "two types, spending and weights": {
        "labor_exponent": [2.5, 5],
        "max_hours": 100,
        "public_spending": 0.2,
        "rebate_weight": [1, 2],
    },
    "a Python welfare function": {"welfare": lambda shown: shown.utility.min(axis=1)},
    "a Python quantile function": {"skill_distribution": lambda q: (1 - q) ** -0.5},
}


def episodes(envs: gym.vector.VectorEnv, count: int) -> None:
    actions = np.full((envs.num_envs, 7), 6)
    for _ in range(count):
        envs.reset()
        for _ in range(10):
            envs.step(actions)


if __name__ == "__main__":
    for name, keywords in CASES.items():
        costs = []
        for n_envs, count in ((1, 50), (256, 2)):
            envs = gym.make_vec("TaxEconomy-v0", n_envs, **keywords)
            costs.append(fastest(partial(episodes, envs, count)) / (10 * count * n_envs) * 1e6)
        print(f"| {name} | {costs[0]:.0f} | {costs[1]:.1f} |")

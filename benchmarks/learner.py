"""The speed of workers who learn the world: `python -m benchmarks.learner`."""

import gymnasium as gym
import numpy as np

import econ_env  # noqa: F401
from benchmarks.timing import fastest

_N_EPISODES, _DECISIONS_PER_EPISODE = 32, 4000


def decisions_per_second(n_envs: int, n_tries: int = 20) -> float:
    """Acting and learning on one core, from the shipped workers on."""
    envs = gym.make_vec("LearningGatherTradeBuild-v0", n_envs, workers="trained")
    actions = np.full(envs.action_space.shape, 5)

    def play() -> None:
        for _ in range(_N_EPISODES // n_envs):
            envs.reset()
            for _ in range(10):
                envs.step(actions)

    return _N_EPISODES * _DECISIONS_PER_EPISODE / fastest(play, n_tries)


if __name__ == "__main__":
    for n_envs in (1, 32):
        print(f"replicas: {n_envs}, decisions a second: {decisions_per_second(n_envs):,.0f}")

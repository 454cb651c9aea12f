"""The speed of workers who learn: `python -m benchmarks.learner --against FOLDER`.

FOLDER is a checkout of another commit, such as one from `git worktree add`. Its first phase and
ours take turns, each in a new process, and each figure is the best of all its turns.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

import econ_env  # noqa: F401
from benchmarks.timing import fastest

_N_TURNS, _DECISIONS_PER_EPISODE = 3, 4000
_FIRST_PHASE = """
import sys
from baselines.experiments.training import load_config, make_trainer  # in either commit
from benchmarks.timing import fastest
trainer = make_trainer(load_config("world-two-level", {"n_threads": int(sys.argv[1])}))
print(400 * trainer.steps_per_update / fastest(lambda: trainer.advance(1), 8))
"""


def first_phase(checkout: Path, n_threads: int) -> float:
    """Worker-steps a second."""
    command = [sys.executable, "-c", _FIRST_PHASE, str(n_threads)]
    variables = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return float(subprocess.check_output(command, cwd=checkout, env=variables))


def in_gymnasium(n_envs: int) -> float:
    """Worker-steps a second on one core, through `gym.make` or the native batch."""
    name, single = "LearningGatherTradeBuild-v0", n_envs == 1
    env = gym.make(name) if single else gym.make_vec(name, n_envs)
    action, n_episodes = np.zeros(env.action_space.shape, int), 32 // n_envs

    def play() -> None:
        for _ in range(n_episodes):
            env.reset()
            for _ in range(10):
                env.step(action)

    return 32 * _DECISIONS_PER_EPISODE / fastest(play, 8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True)
    checkouts = Path(__file__).parents[1], parser.parse_args().against
    for n_threads in (1, 2):
        turns = [[first_phase(each, n_threads) for each in checkouts] for _ in range(_N_TURNS)]
        ours, theirs = np.max(turns, axis=0)
        print(
            f"n_threads={n_threads}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.2f} times"
        )
    single, batch = in_gymnasium(1), in_gymnasium(32)
    print(f"one env: {single:,.0f}; 32 replicas: {batch:,.0f}; a share of {single / batch:.2f}")


if __name__ == "__main__":
    main()

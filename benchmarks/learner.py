"""The speed of workers who learn the world, in one thread and in two, and beside another clone.

Each measurement has a process of its own, and they take turns.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

_N_ENVS, _DECISIONS_PER_EPISODE = 32, 4000
# These run in either clone. Each line that they read makes them work, and print their speed.
_LEARNING = f"""
import sys, time, gymnasium, numpy
envs = gymnasium.make_vec(
    "econ_env:LearningGatherTradeBuild-v0", {_N_ENVS},
    workers="builtin:workers-v1", learning={{"n_threads": int(sys.argv[1])}},
)
for _ in sys.stdin:
    start = time.perf_counter()
    envs.reset()
    for _ in range(10):
        envs.step(numpy.full(envs.action_space.shape, 5))
    print({_N_ENVS * _DECISIONS_PER_EPISODE} / (time.perf_counter() - start), flush=True)
"""
_STEPPING = """
import sys, numpy, econ_env
from benchmarks.world import ENV_ID, _play_episode
batch, rng = econ_env.make_batch(ENV_ID, 512), numpy.random.default_rng(0)
for _ in sys.stdin:
    print(_play_episode(batch, 512, rng).stepping, flush=True)
"""
_HERE = Path(__file__).parents[1]


class Case:
    """Some processes that run the same code at the same time, in the clone `folder`."""

    def __init__(self, code, folder=_HERE, n_threads=1, n_processes=1):
        command = [sys.executable, "-c", code, str(n_threads)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = os.environ | {"PYTHONPATH": str(folder.resolve())}
        self._processes = [
            subprocess.Popen(command, cwd=folder, env=env, **pipes) for _ in range(n_processes)
        ]

    def speed(self):
        for process in self._processes:
            print(file=process.stdin, flush=True)
        return sum(float(process.stdout.readline()) for process in self._processes)

    def close(self):
        for process in self._processes:
            process.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="another clone of econ-env")
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    cases = {
        "decisions a second, one thread": Case(_LEARNING),
        "decisions a second, two threads": Case(_LEARNING, n_threads=2),
        "decisions a second, two processes": Case(_LEARNING, n_processes=2),
    }
    if options.peer:
        cases["decisions a second, one thread of the peer"] = Case(_LEARNING, options.peer)
        cases["ticks a second, 512 worlds"] = Case(_STEPPING)
        cases["ticks a second, 512 worlds of the peer"] = Case(_STEPPING, options.peer)
    for name, speeds in measure(cases, options.rounds).items():
        low, median, high = np.quantile(speeds, [0.25, 0.5, 0.75])
        print(f"{name}: median {median:,.0f}, quartiles {low:,.0f} and {high:,.0f}")


def measure(cases, n_rounds):
    """Each case's speed in every round but a first, in which kernels are loaded."""
    try:
        rounds = [[case.speed() for case in cases.values()] for _ in range(1 + n_rounds)]
    finally:
        for case in cases.values():
            case.close()
    return dict(zip(cases, np.transpose(rounds[1:]), strict=True))


if __name__ == "__main__":
    main()

"""The labor economy's speed beside ai-economist 1.7.1. Each figure is the best of several tries."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym

from benchmarks.timing import best_in_turns, cold_seconds, fastest, output, peak_megabytes

ENV_ID = "econ_env:TaxEconomy-v0"
_FIRST_STEP = "import gymnasium; e = gymnasium.make({!r}, n_workers={}); e.reset(); e.step([5] * 7)"


def measure(peer_python: str) -> list[tuple[str, str]]:
    """Rows of (case, measured)."""
    script = str(Path(__file__).with_name("peer_labor.py"))
    (peer, peer_steps), batch = best_in_turns(
        lambda: [*json.loads(output(peer_python, script)).values()], lambda: batch_speed(1024)
    )
    envs = gym.make(ENV_ID), gym.make(ENV_ID, tax_annealing_schedule=(0, 1e-4))
    cartpole, plain, annealed = step_seconds(gym.make("CartPole-v1"), *envs, n_steps=10_000)
    first_step = _FIRST_STEP.format(ENV_ID, 100)
    start_up = fastest(lambda: output(sys.executable, "-c", first_step))
    return [
        ("labor: ai-economist 1.7.1, hours handed to it", f"{peer:,.1f} periods/s"),
        (
            "labor: gym.make_vec, 1,024 replicas, hours solved",
            f"{batch:,.0f} periods/s, {batch / peer:,.0f} times the peer",
        ),
        ("labor: the same, if only our resets count", f"{batch / peer_steps:,.0f} times"),
        ("labor: one env through gym.make", beside_cartpole(plain, cartpole)),
        ("labor: the same, with a mask that is opening", beside_cartpole(annealed, cartpole)),
        *(scaling(n_workers) for n_workers in (100, 10_000, 100_000, 1_000_000)),
        ("labor: Python, import, make and first step", f"{start_up:.2f} s"),
        ("labor: the same in a new install", f"{cold_seconds(first_step):.1f} s"),
    ]


def batch_speed(n_envs: int, n_episodes: int = 20) -> float:
    """Periods per second. The calls that reset take time, and count as no period."""
    envs = gym.make_vec(ENV_ID, n_envs)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(11)] * n_episodes
    return n_envs * 10 * n_episodes / fastest(lambda: [envs.step(each) and 0 for each in actions])


def beside_cartpole(seconds: float, cartpole: float) -> str:
    return f"{1e6 * seconds:.1f} us a step, {seconds / cartpole:.2f} times CartPole-v1"


def step_seconds(*envs: gym.Env, n_steps: int) -> list[float]:
    """The time of a step of each env."""
    return [1 / speed for speed in best_in_turns(*(random_player(env, n_steps) for env in envs))]


def random_player(env: gym.Env, n_steps: int) -> Callable[[], float]:
    """A function that plays random actions, resets included, and returns the steps per second."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(n_steps)]

    def play() -> None:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return lambda: n_steps / fastest(play, n_tries=1)


def scaling(n_workers: int) -> tuple[str, str]:
    env = gym.make(ENV_ID, n_workers=n_workers)
    (seconds,) = step_seconds(env, n_steps=max(10, 10**6 // n_workers))
    memory = peak_megabytes(_FIRST_STEP.format(ENV_ID, n_workers))
    measured = f"{1e9 * seconds / n_workers:.0f} ns a worker-step, process {memory:.0f} MB"
    return f"labor: {n_workers:,} workers", measured

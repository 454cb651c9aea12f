"""The world's speed beside ai-economist 1.7.1: `python -m benchmarks.world --peer PYTHON`.

Both sides play whole episodes of random legal actions, and make observations and masks on every
tick. The clocks leave out choosing the actions, except in the rows that say otherwise. Each figure
is the best of several episodes.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import econ_env
from benchmarks.timing import best_in_turns, cold_seconds, fastest, output, peak_megabytes

ENV_ID = "GatherTradeBuild-v0"
N_EPISODES = 3

_FIRST_STEP = (
    f"import gymnasium; e = gymnasium.make('econ_env:{ENV_ID}'); e.reset(); e.step([5] * 7)"
)
_MEMORY_PROBE = f"""
import numpy, econ_env
batch = econ_env.make_batch({ENV_ID!r}, 4096, seed=0)
batch.reset()
for _ in range(100):
    batch.step(numpy.full((4096, 4), 46), numpy.zeros((4096, 7), int))
"""


class Speed(NamedTuple):
    """Ticks per second, summed over the replicas."""

    stepping: float
    with_choosing: float


def measure(peer_python: str) -> list[tuple[str, str]]:
    """Rows of (case, measured)."""
    script = str(Path(__file__).with_name("peer_world.py"))
    peer, compact, full, crowd, parallel = best_in_turns(
        lambda: json.loads(output(peer_python, script))["ticks_per_second"],
        lambda: batch_speed(512),
        lambda: batch_speed(512, worker_view="full"),
        # The same number of workers in all, and the same number of cells for each.
        lambda: batch_speed(20, n_workers=100, layout=econ_env.generate_layout(125)),
        parallel_speed,
    )

    def beside_peer(speed: float) -> str:
        return f"{speed:,.0f} ticks/s, {speed / peer:,.0f} times the peer"

    return [
        ("world: ai-economist 1.7.1", f"{peer:,.0f} ticks/s"),
        ("world: 512 replicas, compact", beside_peer(compact.stepping)),
        ("world: the same, with choosing the actions", beside_peer(compact.with_choosing)),
        ("world: 512 replicas, full", beside_peer(full.stepping)),
        ("world: the same, with choosing the actions", beside_peer(full.with_choosing)),
        ("world: one PettingZoo env, compact", beside_peer(parallel)),
        (
            "world: time per worker-step, 100 workers against 4",
            f"{4 * compact.stepping / (100 * crowd.stepping):.2f} times",
        ),
        ("world: process with 4,096 compact replicas", f"{peak_megabytes(_MEMORY_PROBE):.0f} MB"),
        ("world: first step in a new install", f"{cold_seconds(_FIRST_STEP):.1f} s"),
    ]


def batch_speed(n_envs: int, **keywords: Any) -> Speed:
    batch, rng = econ_env.make_batch(ENV_ID, n_envs, **keywords), np.random.default_rng(0)
    return max(_play_episode(batch, n_envs, rng) for _ in range(N_EPISODES))


def _play_episode(batch: Any, n_envs: int, rng: np.random.Generator) -> Speed:
    """Actions are chosen between the ticks, as a trainer would, which empties the caches."""
    start, choosing, n_ticks = time.perf_counter(), 0.0, 0
    done = batch.reset(seed=0).done
    while not done:
        before = time.perf_counter()
        actions = legal_actions(rng, batch.worker_masks), rng.integers(21, size=(n_envs, 7))
        choosing += time.perf_counter() - before
        done, n_ticks = batch.step(*actions).done, n_ticks + n_envs
    seconds = time.perf_counter() - start
    return Speed(n_ticks / (seconds - choosing), n_ticks / seconds)


def parallel_speed() -> float:
    env, rng = econ_env.parallel_env(ENV_ID), np.random.default_rng(0)
    observations, script = env.reset(seed=0)[0], []
    while env.agents:
        actions = {
            w: int(legal_actions(rng, observations[w]["action_mask"])) for w in env.agents[1:]
        }
        script.append({"planner": rng.integers(21, size=7), **actions})
        observations = env.step(script[-1])[0]

    def replay() -> None:
        env.reset(seed=0)
        for actions in script:
            env.step(actions)

    return len(script) / fastest(replay, N_EPISODES)


def legal_actions(rng: np.random.Generator, masks: Any) -> Any:
    return (masks * (1 + rng.random(masks.shape, np.float32))).argmax(axis=-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python that has ai-economist 1.7.1")
    for case, measured in measure(parser.parse_args().peer):
        print(f"{case:<52} {measured}")

"""Replays traces recorded from the PyPI package ai-economist 1.7.1, with chance switched off."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import econ_env

TRACES = Path(__file__).with_name("traces")


@pytest.mark.parametrize("name", ["small", "scarce", "market", "long"])
def test_every_tick_matches_the_ai_economist(name):
    replay(json.loads(gzip.decompress((TRACES / f"world_{name}.json.gz").read_bytes())))


def replay(trace):
    env = econ_env.parallel_env("GatherTradeBuild-v0", **trace["config"])
    observations, _ = env.reset(seed=0)
    workers = env.agents[1:]
    for t, tick in enumerate(trace["ticks"]):
        masks = ["".join(map(str, observations[worker]["action_mask"])) for worker in workers]
        assert masks == tick["masks_before"], f"masks before tick {t}"
        actions = dict(zip(workers, tick["actions"], strict=True), planner=tick["planner"])
        observations, rewards, *_ = env.step(actions)
        found = env.snapshot()
        found |= {"rewards": [rewards[w] for w in workers], "planner_reward": rewards["planner"]}
        for key in ("position", "coin", "wood", "stone", "labor", "rewards", "planner_reward"):
            assert np.allclose(found[key], tick[key], rtol=0, atol=1e-7), f"{key} after tick {t}"
    assert not env.agents

"""Times ai-economist 1.7.1 on its open quadrant with 4 workers, and prints the result as JSON.

It runs in the peer's own virtual environment, and imports nothing of ours.
"""

import contextlib
import io
import json
import time

import numpy as np

N_EPISODES = 3


def make_env():
    with contextlib.redirect_stdout(io.StringIO()):  # it prints advice as it loads
        from ai_economist import foundation

    return foundation.make_env_instance(
        "layout_from_file/simple_wood_and_stone",
        components=[
            ("Build", {"skill_dist": "pareto", "payment_max_skill_multiplier": 3}),
            ("ContinuousDoubleAuction", {"max_num_orders": 5}),
            ("Gather", {"skill_dist": "pareto"}),
            ("PeriodicBracketTax", {"bracket_spacing": "us-federal", "period": 100}),
        ],
        env_layout_file="quadrant_25x25_20each_30clump.txt",
        fixed_four_skill_and_loc=True,
        n_agents=4,
        world_size=[25, 25],
        episode_length=1000,
        multi_action_mode_agents=False,
        multi_action_mode_planner=True,
        flatten_observations=True,
        flatten_masks=True,
    )


def legal_action(rng, mask):
    return int(rng.choice(np.flatnonzero(mask)))


def episode_seconds(env, rng):
    """The time inside `step` alone, under random legal actions."""
    observations, seconds = env.reset(), 0.0
    for _ in range(env.episode_length):
        masks = {agent: seen["action_mask"] for agent, seen in observations.items()}
        brackets = np.split(masks.pop("p"), len(env.world.planner.action_spaces))
        actions = {agent: legal_action(rng, mask) for agent, mask in masks.items()}
        actions["p"] = [legal_action(rng, mask) for mask in brackets]
        start = time.perf_counter()
        observations, *_ = env.step(actions)
        seconds += time.perf_counter() - start
    return seconds


if __name__ == "__main__":
    env, rng = make_env(), np.random.default_rng(0)
    env.seed(1)
    fastest = min(episode_seconds(env, rng) for _ in range(N_EPISODES))
    print(json.dumps({"ticks_per_second": env.episode_length / fastest}))

"""Times the one-step economy of ai-economist 1.7.1 with 100 workers, and prints JSON.

It runs in the peer's own virtual environment, and imports nothing of ours. A tax period there is
a reset and two steps: the planner's rates, then the hours, which are handed to the workers.
"""

import contextlib
import io
import json
import time

import numpy as np

N_WORKERS, N_PERIODS, N_REPEATS = 100, 15, 5


def make_env():
    with contextlib.redirect_stdout(io.StringIO()):  # it prints advice as it loads
        from ai_economist import foundation

    return foundation.make_env_instance(
        "one-step-economy",
        components=[
            ("SimpleLabor", {}),
            ("PeriodicBracketTax", {"bracket_spacing": "us-federal", "period": 2}),
        ],
        n_agents=N_WORKERS,
        world_size=[1, 1],
        episode_length=2,
        labor_cost=0.0005,
        labor_exponent=3.5,
        planner_reward_type="coin_eq_times_productivity",
        multi_action_mode_agents=False,
        multi_action_mode_planner=True,
        flatten_observations=True,
        flatten_masks=True,
    )


def seconds_per_period(env, rng):
    """The time of a whole period, and of its two steps without the reset."""
    seconds = np.zeros(2)
    for _ in range(N_PERIODS):
        rates = {"p": rng.integers(1, 22, 7).tolist()}
        hours = {str(i): int(rng.integers(1, 101)) for i in range(N_WORKERS)}
        start = time.perf_counter()
        env.reset()
        after_reset = time.perf_counter()
        env.step(rates)
        env.step(hours)
        seconds += time.perf_counter() - np.array([start, after_reset])
    return seconds / N_PERIODS


if __name__ == "__main__":
    env, rng = make_env(), np.random.default_rng(0)
    whole, steps = 1 / np.min([seconds_per_period(env, rng) for _ in range(N_REPEATS)], axis=0)
    print(json.dumps({"periods_per_second": whole, "without_resets": steps}))

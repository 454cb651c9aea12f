"""Lets workers learn under a frozen planner before it is scored.

Workers who have not yet adapted to a tax keep their old habits, which flatters it.
"""

import math
from typing import Any, cast

from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import Recorded
from econ_env.workers.learning import LearningWorkers

SETTLING_SHARE, FINAL_RATE = 0.3, 0.1  # the learning rate falls at the end, to steady the score
_MAX_ENVS, _MAX_WORKERS, _MIN_EPISODES = 32, 3200, 10
_SEED_OFFSET = 2**38
_CLOSE_ENOUGH = 0.03  # of the output with no tax


def adapted_workers(planner: Any, episodes: Episodes, tax_cap: float | None) -> Policy:
    """A copy of the episodes' workers, after `adapt_steps` periods of other episodes."""
    config, n_steps = episodes.config, episodes.adapt_steps
    most = min(_MAX_ENVS, _MAX_WORKERS // config.n_workers)
    n_envs = max(1, min(most, n_steps // (_MIN_EPISODES * config.n_periods)))
    batch = PlannerBatch(episodes.env_id, n_envs, episodes.keywords | {"workers_learn": True})
    workers, seed, done = cast(LearningWorkers, batch.workers), episodes.seed + _SEED_OFFSET, 0
    if isinstance(planner, Planner):
        planner.start(seed)
    while done < n_steps:
        begin_episodes(batch, seed + done, tax_cap)
        pace, left = workers.settings.pace_at(workers.n_decisions), 1 - done / n_steps
        share = FINAL_RATE + (1 - FINAL_RATE) * min(left / SETTLING_SHARE, 1)
        workers.pace = pace._replace(learning_rate=share * pace.learning_rate)
        for _ in play_periods(planner, batch):
            if (done := done + n_envs) >= n_steps:
                break
    workers.learn()
    return workers.policy


def check_taught(episodes: Episodes, rates: Floats, output: float) -> None:
    """Refuse the `output` of workers who began from nothing, unless they have had time to learn.

    They have when their first schedules are over, or when exact workers produce about as much.
    """
    config, exact = episodes.config, episodes.without_learning()
    batch, settings = next(exact._replace(n_episodes=1).batches(as_game=True)), config.settings(1)
    per_step = config.n_workers * batch.game.announce(batch.government.rates, batch.everyone)
    needed = (settings.first_lessons or settings.ent_coef.settles_at) / per_step
    if episodes.adapt_steps >= needed:
        return
    if batch.game.exact:
        best, untaxed = (
            exact.play(Recorded(r)).outcomes["productivity"] for r in (rates, 0 * rates)
        )
        if abs(output - best.mean()) <= _CLOSE_ENOUGH * untaxed.mean():
            return
    raise ValueError(
        "these workers started from nothing, and have not learned enough for their returns to mean "
        f"anything: raise adapt_steps to {math.ceil(needed):,}, or pass trained workers"
    )

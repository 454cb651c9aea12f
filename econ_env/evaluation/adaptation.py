"""Lets workers learn under a frozen planner before it is scored.

Workers who have not yet adapted to a tax keep their old habits, which flatters it.
"""

from typing import Any, cast

from econ_env.adapters.batch import PlannerBatch
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.planners import Planner, Policy
from econ_env.workers.learning import LearningWorkers

SETTLING_SHARE, FINAL_RATE = 0.3, 0.1  # the learning rate falls at the end, to steady the score
_MAX_ENVS, _MAX_WORKERS, _MIN_EPISODES = 32, 3200, 10
_SEED_OFFSET = 2**38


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

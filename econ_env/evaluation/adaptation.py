"""Lets workers learn under a frozen planner before it is scored.

Workers who have not yet adapted to a tax keep their old habits, which flatters it.
"""

from typing import Any, cast

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.planners import Planner, Policy
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import act_by_policy

SETTLING_SHARE, FINAL_RATE = 0.3, 0.1  # the learning rate falls at the end, to steady the score
_MAX_ENVS, _MAX_WORKERS, _MIN_EPISODES = 32, 3200, 10
_SEED_OFFSET, _MAX_REGRET = 2**38, 0.02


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


def check_taught(workers: Policy, episodes: Episodes, rates: Floats) -> None:
    """Refuse the result of workers who began from nothing, and have not yet learned to respond."""
    config, advice = episodes.config, "raise adapt_steps, or pass trained workers"
    game = next(episodes.with_workers(workers)._replace(n_episodes=1).batches())
    if game.game.exact:
        if (regret := workers_regret(workers, rates, episodes)) > _MAX_REGRET:
            raise ValueError(
                f"after {episodes.adapt_steps:,} steps from nothing, the workers still give up "
                f"{regret:.0%} of their untaxed income against their best response, so their "
                f"returns would mean nothing: {advice}"
            )
        return
    per_step = config.n_workers * game.game.announce(game.government.rates, game.everyone)
    if episodes.adapt_steps < (needed := config.settings(1).first_lessons / per_step):
        raise ValueError(
            f"workers who start from nothing need {needed:,.0f} steps to learn their trade, and "
            f"before that their returns would mean nothing: {advice}"
        )


def workers_regret(workers: Policy, rates: Floats, episodes: Episodes) -> float:
    """The mean gain from switching alone to the best response, with the rebate held fixed.

    `rates` has shape (episodes, periods, brackets).
    """
    total, first = 0.0, 0
    for batch in episodes.without_learning().batches(as_game=True):
        game = batch.game
        for period in rates[first : first + batch.n_envs].swapaxes(0, 1):
            announced = np.ascontiguousarray(period)
            game.step(announced, batch.everyone)
            act_by_policy(workers, game, batch.everyone)
            game.step(announced, batch.everyone)
            total += game.regrets(announced).mean(axis=1).sum()
        first += batch.n_envs
    return total / rates.shape[0] / rates.shape[1]

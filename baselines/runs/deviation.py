"""A lower bound on what a worker of the world gains by changing its ways.

It takes the better of two: a response that it learns alone, and its habit in the world's audit.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.configs.config import RunConfig
from baselines.runs.judging import final_episodes
from baselines.trainers import seeds
from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.economics.brackets import Floats
from econ_env.evaluation.adaptation import FINAL_RATE
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.evaluation.score import assess
from econ_env.learning.settings import LearningSettings, Pace
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import act_by_policy

_BONUS_SHARE = 0.25  # of the run's entropy bonus: less noise is part of a better response


class _WithDeviators(LearningWorkers):
    """Everyone follows the frozen policy, except that in replica b worker b mod N deviates."""

    def __init__(self, game: Game, settings: LearningSettings, frozen: Policy) -> None:
        super().__init__(game, settings, frozen)
        n_envs, n_workers = game.worker_rewards.shape
        self._frozen = frozen
        self.who_learns = np.arange(n_envs)[:, None] % n_workers == np.arange(n_workers)

    def _act(self, rates: Floats, which: Flags) -> None:
        super()._act(rates, which)
        deviations = self.game.worker_actions[self.who_learns]
        act_by_policy(self._frozen, self.game, which)
        self.game.worker_actions[self.who_learns] = deviations


def gains_from_deviating(
    config: RunConfig,
    planner: Any,
    workers: Policy,
    tax_cap: float,
    n_steps: int,
    n_episodes: int,
    on_progress: Callable[[int], None],
) -> list[dict[str, Any]]:
    """A row for each worker. Its gain is paired by seed, over `n_episodes` fresh ones or more."""
    episodes = final_episodes(config, workers, n_episodes).with_workers(None).with_learning()
    loyal, deviating = _learned(config, planner, episodes, tax_cap, n_steps, on_progress)
    audit: Any = assess(planner, episodes, tax_cap).audit
    rows = []
    for i, habit in enumerate(audit.habits):
        ways = {"learns a response": deviating[i] - loyal[i]}
        ways |= {habit: audit.gains[:, i]} if habit else {}
        how, gains = max(ways.items(), key=lambda way: way[1].mean())
        found = {"gain": gains.mean().item(), "interval": mean_interval(gains), "how": how}
        rows.append(
            {"worker": i, "utility": loyal[i].mean().item(), **found, "n_episodes": len(gains)}
        )
    return rows


def _learned(
    config: RunConfig,
    planner: Any,
    episodes: Episodes,
    tax_cap: float,
    n_steps: int,
    on_progress: Callable[[int], None],
) -> list[Floats]:
    """Each worker's utilities as it is, and once it has learned to deviate: (workers, episodes)."""
    economy = episodes.config
    n_envs = -(-config.n_envs // economy.n_workers) * economy.n_workers
    batch = PlannerBatch(episodes.env_id, n_envs, episodes.keywords)
    deviators = _WithDeviators(
        batch.game, economy.settings(n_envs, economy.workers), economy.workers
    )

    def play(side: Workers, purpose: int, number: int) -> Floats:
        batch.workers, seed = side, seeds.seeds_for(purpose, config.seed, 1, number * n_envs).start
        begin_episodes(batch, seed, tax_cap)
        list(play_periods(planner, batch))
        side.learn()
        return side.returns[deviators.who_learns].reshape(-1, economy.n_workers)

    rate, bonus, _ = deviators.settings.pace_at(math.inf)
    n_rounds = -(-n_steps // (n_envs * economy.n_periods))
    for number, share in enumerate(np.linspace(1, FINAL_RATE, n_rounds).tolist()):
        deviators.pace = Pace(rate * share, bonus * _BONUS_SHARE)
        play(deviators, seeds.DEVIATION, number)
        on_progress((number + 1) * n_steps // n_rounds)
    deviators.pace = Pace(0.0, 0.0)
    rounds = range(-(-episodes.n_episodes * economy.n_workers // n_envs))
    return [
        np.vstack([play(side, seeds.FINAL, number) for number in rounds]).T
        for side in (FixedWorkers(batch.game, economy.workers), deviators)
    ]

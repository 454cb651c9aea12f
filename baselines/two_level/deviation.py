"""A lower bound on what a worker of the world gains by deviating alone: a learned best response."""

from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.configs.config import RunConfig
from baselines.runs import seeds
from baselines.two_level.episode import train_periods
from baselines.two_level.planners import FixedPlanner
from baselines.two_level.settings import sides_of
from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.economy import Flags
from econ_env.evaluation.intervals import mean_interval
from econ_env.game import Game
from econ_env.learning.settings import LearningSettings, Pace
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import act_by_policy

_FINAL_SHARE = 0.1  # of the learning rate, at the end
_BONUS_SHARE = 0.25  # of the run's entropy bonus: less noise is part of a better response


class _WithDeviators(LearningWorkers):
    """Everyone follows the frozen policy, except that in replica b worker b mod N deviates."""

    def __init__(self, game: Game, settings: LearningSettings, frozen: Policy) -> None:
        super().__init__(game, settings, frozen, "hyperparameters.workers")
        n_envs, n_workers = game.worker_rewards.shape
        self._frozen = frozen
        self.seats = np.arange(n_envs)[:, None] % n_workers == np.arange(n_workers)

    def _act(self, rates: Floats, which: Flags) -> None:
        super()._act(rates, which)
        deviations = self.game.worker_actions[self.seats]
        act_by_policy(self._frozen, self.game, which)
        self.game.worker_actions[self.seats] = deviations


def gains_from_deviating(
    config: RunConfig,
    planner: Any,
    workers: Policy,
    tax_cap: float,
    n_steps: int,
    n_episodes: int,
    on_progress: Callable[[int], None],
) -> list[dict[str, Any]]:
    """A row for each worker. Its gain is paired by seed, over at least `n_episodes` fresh ones."""
    n_workers, learned = config.economy.n_workers, sides_of(config).workers
    n_envs = -(-config.n_envs // n_workers) * n_workers
    batch = PlannerBatch(config.env_id, n_envs, config.env, as_game=True)
    deviators = _WithDeviators(batch.game, learned.learning(batch.config), workers)

    def play(side: Workers, purpose: int, number: int) -> Floats:
        batch.workers, seed = side, seeds.seeds_for(purpose, config.seed, 1, number * n_envs).start
        list(train_periods(FixedPlanner(batch, planner), batch, seed, tax_cap))
        side.learn()
        return side.returns[deviators.seats].reshape(-1, n_workers)

    rate, bonus = (config.final_value(each) for each in (learned.learning_rate, learned.ent_coef))
    n_rounds = -(-n_steps // (n_envs * batch.config.n_periods))
    for number, share in enumerate(np.linspace(1, _FINAL_SHARE, n_rounds).tolist()):
        deviators.pace = Pace(rate * share, bonus * _BONUS_SHARE)
        play(deviators, seeds.DEVIATION, number)
        on_progress((number + 1) * n_steps // n_rounds)
    deviators.pace = Pace(0.0, 0.0)
    rounds = range(-(-n_episodes * n_workers // n_envs))
    loyal, deviating = (
        np.vstack([play(side, seeds.FINAL, number) for number in rounds]).T
        for side in (FixedWorkers(batch.game, workers), deviators)
    )
    return [
        {
            "worker": i,
            "utility": loyal[i].mean().item(),
            "gain": gains.mean().item(),
            "interval": mean_interval(gains),
            "n_episodes": len(gains),
        }
        for i, gains in enumerate(deviating - loyal)
    ]

"""What the two ways of training both sides share: the batch, the cap, schedules and evaluation."""

from typing import Any

import numpy as np

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import EVOLUTION
from baselines.trainers import seeds
from baselines.trainers.base import Policies
from baselines.trainers.features import planner_scaling
from baselines.trainers.game.episode import LearningSide, Side, train_periods
from baselines.trainers.game.evolution import EvolvingPlanner
from baselines.trainers.game.planners import AmongRandom
from baselines.trainers.game.ppo_planner import PPOPlanner
from baselines.trainers.game.sides import sides_of, workers_settings
from econ_env import DivergedError, Evaluation
from econ_env.adapters.batch import PlannerBatch
from econ_env.evaluation.regret import exploitability
from econ_env.evaluation.score import assess
from econ_env.learning.settings import Pace
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.learning import LearningWorkers


class GameTrainer:
    """Trains in whole episodes, each seeded by its number, so that no env state is ever saved."""

    def __init__(self, config: RunConfig) -> None:
        self._config, self._settings = config, sides_of(config)
        keywords = config.env | {"tax_annealing_schedule": None}  # the trainer sets the cap
        self.batch = PlannerBatch(config.env_id, config.n_envs, keywords, as_game=True)
        self._n_planned = config.n_envs - int(self._settings.random_share * config.n_envs)
        self.curriculum = config.new_curriculum()
        self.timesteps = 0

    def policies(self) -> Policies:
        raise NotImplementedError

    @property
    def tax_cap(self) -> float:
        if self._in_first_phase:
            return 0.0
        return self.curriculum.cap(self.batch.config.largest_rate, self.timesteps)

    @property
    def mask_opening(self) -> bool:
        return self._in_first_phase or self.curriculum.opening_at(self.timesteps)

    def evaluate(
        self, seeds: range, policies: Policies | None = None, scored: bool = False
    ) -> Evaluation:
        """Against exact best responses where they exist, and else with the run's own workers."""
        policies = policies or self.policies()
        episodes = self._config.episodes(seeds, policies.get("workers"))
        return assess(self._planner_in(policies), episodes, self.tax_cap, scored)

    def diagnose(self, seeds: range, result: Evaluation) -> dict[str, float]:
        workers = self.policies().get("workers")
        if workers is None or not self._config.workforce.can_be_exact:
            return {}
        return exploitability(workers, result, self._config.episodes(seeds))

    def state_dict(self) -> dict[str, Any]:
        gate = {"curriculum": self.curriculum.state_dict()} if self.curriculum.is_taught else {}
        return {"timesteps": self.timesteps, **gate}

    def load_state_dict(self, state: Any) -> None:
        self.timesteps = state["timesteps"]
        if self.curriculum.is_taught:
            self.curriculum.load_state_dict(state["curriculum"])

    def _planner_in(self, policies: Policies) -> Any:
        return policies["planner"]

    @property
    def _in_first_phase(self) -> bool:
        start = self._config.planner_starts_at
        return self.timesteps < start or start >= self._config.total_timesteps

    def _new_workers(self, start: Policy | None) -> LearningWorkers:
        batch, settings = self.batch, workers_settings(self._config)
        workers = batch.env_id.family.learners(
            batch.game, settings, start, "hyperparameters.workers"
        )
        workers.seed(self._episode_seed())
        return workers

    def _new_planner(self) -> LearningSide:
        config, settings = self._config, self._settings.planner
        if settings.method == EVOLUTION:
            return EvolvingPlanner(self.batch, self._n_planned, settings.varies)
        scaling = planner_scaling(config.env_id, config.env, self._episode_seed(), as_game=True)
        if settings.time_scale and config.economy.time_feature:
            scaling.mean[-1], scaling.scale[-1] = settings.time_scale
        rng = np.random.default_rng([config.seed, 1])
        return PPOPlanner(self.batch, settings, self._n_planned, scaling, rng)

    def _among_random(self, planner: Side) -> Side:
        return AmongRandom(self.batch, planner, self._n_planned)

    def _value(self, role: str, name: str) -> float:
        """Where a side's setting stands on its schedule."""
        return self._config.value_at(getattr(getattr(self._settings, role), name), self.timesteps)

    def _pace(self, side: LearningWorkers | LearningSide) -> dict[str, float]:
        """Set a learner's scheduled settings, and return them under names for the log."""
        if isinstance(side, LearningSide):
            side.pace = {name: self._value("planner", name) for name in side.paced}
            return {f"planner_{name}": value for name, value in side.pace.items()}
        side.pace = pace = Pace(*(self._value("workers", name) for name in Pace._fields))
        return {"workers_learning_rate": pace.learning_rate, "workers_ent_coef": pace.ent_coef}

    def _play(self, workers: Workers, planner: Side) -> dict[str, float]:
        batch, labor_cost = self.batch, self._value("workers", "labor_cost")
        batch.workers, watched = workers, self.curriculum.is_taught and not self._in_first_phase
        planned = np.arange(batch.n_envs) < self._n_planned
        try:
            for _ in train_periods(planner, batch, self._episode_seed(), self.tax_cap):
                if watched:
                    self.curriculum.step(batch.economy.outcome["reward"], batch.info(), planned)
            workers.learn()
        except DivergedError as error:
            raise DivergedError(f"after step {self.timesteps:,}, {error}") from None
        self.curriculum.end_episodes()
        self.timesteps += self._config.episode_steps
        return {"labor_cost": labor_cost, "workers_return": workers.returns.mean().item()}

    def _episode_seed(self) -> int:
        skip = self.timesteps // self.batch.config.n_periods
        return seeds.seeds_for(seeds.TRAINING, self._config.seed, 1, skip).start

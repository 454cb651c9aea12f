"""Two-level training: first the workers alone, and then workers and planner together."""

from collections.abc import Mapping
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import LEARN, TwoLevelSettings
from baselines.trainers.base import Policies
from baselines.trainers.game.base import GameTrainer
from baselines.trainers.game.episode import LearningSide
from baselines.trainers.game.planners import AmongRandom, FixedPlanner
from baselines.trainers.game.sides import fixed_planner, starting_workers
from econ_env.planners import Planner, Policy
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.learning import LearningWorkers


class TwoLevelTrainer(GameTrainer):
    """An update is one episode in every replica."""

    _settings: TwoLevelSettings

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        start, planner = starting_workers(config), fixed_planner(config)
        self._workers: LearningWorkers | FixedWorkers = (
            self._new_workers(start)
            if self._settings.workers.play == LEARN
            else FixedWorkers(self.batch.game, start)
        )
        self._planner: Any = FixedPlanner(self.batch, planner) if planner else self._new_planner()
        sides = self._workers, self._planner
        self._learning = [s for s in sides if isinstance(s, LearningWorkers | LearningSide)]
        self._first_workers = self._workers.policy

    @property
    def steps_per_update(self) -> int:
        return self._config.episode_steps

    def advance(self, n_steps: int) -> dict[str, float]:
        target, statistics = self.timesteps + n_steps, {}
        while self.timesteps < target:
            statistics = {k: v for side in self._learning for k, v in self._pace(side).items()}
            if self._in_first_phase:
                rates = AmongRandom(self.batch, scale=min(self._value("workers", "tax"), 1.0))
                statistics |= self._play(self._workers, rates)
                self._first_workers = self._workers.policy
            else:
                statistics |= self._play(self._workers, self._among_random(self._planner))
        return statistics

    def policies(self) -> Policies:
        """The first workers are those that the second phase starts from."""
        found = {
            "planner": self._planner.policy,
            "workers": self._workers.policy,
            "first-workers": self._first_workers,
        }
        return {role: policy for role, policy in found.items() if isinstance(policy, Policy)}

    def learner_state(self) -> dict[str, Any]:
        state = {}
        if isinstance(self._workers, LearningWorkers):
            state["workers"] = self._workers.learner_state()
        if isinstance(self._planner, LearningSide):
            state["planner"] = self._planner.state_dict()
        return state

    def state_dict(self) -> dict[str, Any]:
        baseline = self._planner.policy
        return super().state_dict() | {
            "learner": self.learner_state(),
            "first_workers": self._first_workers and self._first_workers.to_array(),
            "baseline": baseline.state_dict() if isinstance(baseline, Planner) else {},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        if isinstance(self._workers, LearningWorkers):
            self._workers.load_learner_state(state["learner"]["workers"])
        if isinstance(self._planner, LearningSide):
            self._planner.load_state_dict(state["learner"]["planner"])
        if state["first_workers"] is not None:
            self._first_workers = Policy.from_array(state["first_workers"])
        if isinstance(baseline := self._planner.policy, Planner):
            baseline.load_state_dict(state["baseline"])

    def _planner_in(self, policies: Policies) -> Any:
        """A baseline is made anew, so that scoring it leaves the one in training as it is."""
        return policies.get("planner") or fixed_planner(self._config)

    def _value(self, role: str, name: str) -> float:
        """The first phase has its own settings for the workers, and its own clock."""
        own = getattr(self._settings.first_phase, name, None)
        if own is None or role != "workers" or not self._in_first_phase:
            return super()._value(role, name)
        return own(self._config.clock(own.clock, first_phase=True).read(self.timesteps))

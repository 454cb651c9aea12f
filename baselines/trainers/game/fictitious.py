"""Fictitious play: each side in turn learns a best response to the other's average policy.

The workers' policy maps rates to hours. So the planner who responds to it anticipates how hours
move with its rates, where one who responded to the hours themselves would tax everything.
"""

from collections.abc import Mapping
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import FictitiousSettings
from baselines.trainers.base import Policies
from baselines.trainers.game.base import GameTrainer
from baselines.trainers.game.episode import Side
from baselines.trainers.game.planners import SampledPlanner
from baselines.trainers.game.pools import mix
from baselines.trainers.game.sides import starting_workers
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.fixed import FixedWorkers


class FictitiousTrainer(GameTrainer):
    """An update is a round. Each best response starts from the last."""

    _settings: FictitiousSettings

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self._workers = self._new_workers(starting_workers(config))
        self._planner = self._new_planner()
        self._averages = {"workers": self._workers.policy, "planner": self._planner.policy}

    @property
    def steps_per_update(self) -> int:
        return 2 * self._settings.n_episodes * self._config.episode_steps

    def advance(self, n_steps: int) -> dict[str, float]:
        target, statistics = self.timesteps + n_steps, {}
        while self.timesteps < target:
            number = self.timesteps // self.steps_per_update + 1
            # An untrained network is no part of an average.
            rate = 1.0 if number == 1 else self._settings.mixing_rate or 1 / number
            planner = SampledPlanner(self.batch, self._averages["planner"])
            statistics = self._respond("workers", self._workers, planner, rate)
            workers = FixedWorkers(self.batch.game, self._averages["workers"])
            statistics |= self._respond("planner", workers, self._planner, rate)
            statistics["round"] = number
        return statistics

    def policies(self) -> Policies:
        return dict(self._averages)

    def learner_state(self) -> dict[str, Any]:
        responses = {
            "workers": self._workers.learner_state(),
            "planner": self._planner.state_dict(),
        }
        return {
            role: {"response": response, "average": self._averages[role].to_array()}
            for role, response in responses.items()
        }

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"learner": self.learner_state()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        saved = state["learner"]
        self._workers.load_learner_state(saved["workers"]["response"])
        self._planner.load_state_dict(saved["planner"]["response"])
        self._averages = {role: Policy.from_array(saved[role]["average"]) for role in saved}

    def _respond(self, role: str, workers: Workers, planner: Side, rate: float) -> dict[str, float]:
        learning = self._workers if role == "workers" else self._planner
        for _ in range(self._settings.n_episodes):
            statistics = self._pace(learning) | self._play(workers, self._among_random(planner))
        most = self._settings.max_members
        self._averages[role] = mix(self._averages[role], learning.policy, rate, most)
        return statistics

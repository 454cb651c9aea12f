"""One SB3 model, its envs and its curriculum, as a `Trainer`."""

import math
from collections.abc import Mapping
from typing import Any, cast

import torch
from stable_baselines3.common.logger import Logger

from baselines.configs.algorithms import ALGORITHMS, Network
from baselines.configs.config import RunConfig
from baselines.configs.sb3_settings import Hyperparameters
from baselines.trainers import seeds
from baselines.trainers.base import Policies
from baselines.trainers.features import planner_scaling
from baselines.trainers.sb3 import models, pace, state
from baselines.trainers.sb3.cap import CapDriver
from baselines.trainers.sb3.vec_env import TrainingEnvs
from curricula import Curriculum, Schedule
from econ_env import DivergedError, Evaluation
from econ_env.core.user_code import UserCodeError
from econ_env.evaluation.score import assess

_LOSSES = ("loss", "value_loss", "actor_loss", "critic_loss")
_MAX_NORM = 1e8  # of all weights, well short of where a network's outputs overflow


class SB3Trainer:
    def __init__(
        self, config: RunConfig, envs: TrainingEnvs | None = None, driver: CapDriver | None = None
    ) -> None:
        """Any `envs`, and any `driver` of their cap, stand in for those of the config."""
        torch.set_num_threads(config.n_threads)
        self._config, settings = config, cast(Hyperparameters, config.hyperparameters)
        self._network = cast(Network, ALGORITHMS[config.algo].network)
        keywords = dict(config.env)
        if config.workforce.in_env:
            keywords["learning"] = {
                "n_threads": config.workers_threads,
                **(keywords.get("learning") or {}),
            }
        self._env = envs or TrainingEnvs(config.env_id, config.n_envs, keywords)
        # SB3 bootstraps truncated replicas one by one, which is slow, and moot at a discount of 0.
        self._env.flag_truncation &= settings.gamma > 0
        first_seed = seeds.seeds_for(seeds.TRAINING, config.seed, config.n_envs).start
        scaling = planner_scaling(config.env_id, config.env, first_seed)
        self._model = models.build(self._network, settings, self._env, config.seed, scaling)
        self._model.set_logger(Logger(None, []))
        self._scheduled = {name: v for name, v in settings if isinstance(v, Schedule)}
        schedule, clock = config.curriculum.schedule, config.curriculum.clock
        self._driver = driver or CapDriver(self._env, schedule, clock, config.first_budget)
        pace.warn_if_hurried(self._model, self._driver)
        self._start()

    @property
    def timesteps(self) -> int:
        return self._model.num_timesteps

    @property
    def steps_per_update(self) -> int:
        return pace.steps_per_update(self._model, self._driver.facts.n_periods)

    @property
    def tax_cap(self) -> float:
        return self._env.get_attr("tax_cap", 0)[0]

    @property
    def mask_opening(self) -> bool:
        return self._driver.mask_opening

    @property
    def curriculum(self) -> Curriculum:
        if self._driver.facts.own_clock:
            return self._env.get_attr("curriculum", 0)[0]
        return self._driver.curriculum

    def advance(self, n_steps: int) -> dict[str, float]:
        target, values = self.timesteps + n_steps, {}
        while self.timesteps < target:
            for name, schedule in self._scheduled.items():
                values[name] = self._config.value_at(schedule, self.timesteps)
                models.assign(self._model, name, values[name])
            try:
                self._learn(self.steps_per_update)
            except UserCodeError:
                raise
            except ValueError:  # torch's distributions and the env both refuse NaN
                self._check_finite()
                raise
            self._check_finite()
        return values

    def _start(self) -> None:
        self._driver.set_cap()
        self._learn(0)  # resets new envs, under that cap
        self._driver.queue_cap()

    def _learn(self, n_steps: int) -> None:
        self._model.learn(n_steps, self._after_step, log_interval=None, reset_num_timesteps=False)

    def _after_step(self, variables: dict[str, Any], _: dict[str, Any]) -> bool:
        self._driver.after_step(variables["rewards"], variables["dones"], variables["infos"])
        return True

    def _check_finite(self) -> None:
        logged = self._model.logger.name_to_value
        bad = [name for name in _LOSSES if not math.isfinite(logged.get(f"train/{name}", 0))]
        if bad or not torch.nn.utils.get_total_norm(self._model.policy.parameters()) < _MAX_NORM:
            culprit = f"the {bad[0].replace('_', ' ')}" if bad else "a network weight"
            raise DivergedError(
                f"{culprit} became NaN or huge by step {self.timesteps:,}: "
                "try a lower hyperparameters.learning_rate"
            ) from None

    def policies(self) -> Policies:
        policies = {"planner": models.export(self._network, self._model, self._env)}
        if self._config.workforce.in_env:
            policies["workers"] = self._env.get_attr("workers", 0)[0]
        return policies

    def evaluate(
        self, seeds: range, policies: Policies | None = None, scored: bool = False
    ) -> Evaluation:
        policies = policies or self.policies()
        episodes = self._config.episodes(seeds, policies.get("workers"))
        return assess(policies["planner"], episodes, self.tax_cap, scored)

    def diagnose(self, seeds: range, result: Evaluation) -> dict[str, float]:
        return {}

    def learner_state(self) -> dict[str, Any]:
        return state.learner_state(self._model)

    def state_dict(self) -> dict[str, Any]:
        return {
            "learner": self.learner_state(),
            "experience": state.experience_state(self._model),
            "env": self._env.state_dict(),
            "curriculum": self._driver.state_dict(),
        }

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        state.load_learner_state(self._model, saved["learner"])
        state.load_experience_state(self._model, saved["experience"])
        self._env.load_state_dict(saved["env"])
        self._driver.load_state_dict(saved["curriculum"])
        self._start()

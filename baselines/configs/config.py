"""A run's config: everything that decides its result."""

import hashlib
import json
import math
from dataclasses import asdict
from typing import Any, Self

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from baselines.configs.algorithms import ALGORITHMS
from baselines.configs.sections import CurriculumSettings, EvaluationSettings
from baselines.configs.settings import AlgorithmSettings, Context, Workforce
from baselines.configs.upgrade import check_version, upgraded_config
from curricula import Clock, Curriculum, Gate, Schedule, Teacher, as_stopper, checks
from econ_env.adapters import registry
from econ_env.core.validation import Int, Keywords
from econ_env.evaluation.play import Episodes
from econ_env.planners import Policy
from econ_env.workers.config import LearningConfig

FORMAT_VERSION = 3
_ONLY_FOR_TRAINING = ("tax_annealing_schedule", "mask_penalty")


class RunConfig(Keywords):
    format_version: Int = FORMAT_VERSION
    """The version of this format. An older one also means the defaults of that version."""
    env_id: str = "TaxEconomy-v0"
    """The id of the environment."""
    env: dict[str, Any] = Field(default_factory=dict, validate_default=True)
    """The keywords of the environment, as `gym.make` takes them."""
    algo: str = Field("ppo", description=f"The algorithm: `{'`, `'.join(ALGORITHMS)}`.")
    seed: Int = Field(0, ge=0, lt=2**32)
    """The seed of the networks, and of every training and evaluation episode."""
    total_timesteps: Int = Field(100_000, ge=1, le=10**12)
    """The budget in tax periods, summed over replicas, and rounded up to a whole update."""
    n_envs: Int = Field(64, ge=1, le=100_000)
    """The number of replicas, which are copies of the env that are stepped together."""
    n_threads: Int = Field(1, ge=1, le=256)
    """The threads that torch learns in. Results repeat only under the same number. Workers who
    learn take as many if it is above 1, and otherwise the free cores, with the same results."""
    curriculum: CurriculumSettings = CurriculumSettings.parse({})
    hyperparameters: SerializeAsAny[AlgorithmSettings] = Field({}, validate_default=True)
    evaluation: EvaluationSettings = EvaluationSettings.parse({})
    stopper: Any = "none"
    """A rule for stopping early: a stopper's name, or a dict of its `name` and settings."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, data: Any) -> Any:
        return upgraded_config(data) if isinstance(data, dict) else data

    @field_validator("format_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        return check_version("this config", version, FORMAT_VERSION)

    @field_validator("env_id")
    @classmethod
    def _check_env_id(cls, env_id: str) -> str:
        return registry.find(env_id).name

    @field_validator("env", mode="before")
    @classmethod
    def _check_env(cls, env: Any, info: ValidationInfo) -> Any:
        env = {} if env is None else env
        if "env_id" in info.data and isinstance(env, dict):
            env_id = registry.find(info.data["env_id"])
            env = env_id.configure(env).self_contained({**env_id.defaults, **env})
        return json.loads(json.dumps(env, default=_plain))

    @field_validator("algo")
    @classmethod
    def _check_algo(cls, algo: str, info: ValidationInfo) -> str:
        algorithm = ALGORITHMS[checks.one_of("algorithm", algo, ALGORITHMS)]
        env_id = registry.find(info.data["env_id"]) if "env_id" in info.data else None
        if env_id and algorithm.needs_one_rate and not env_id.family.config.one_rate:
            raise ValueError(f"{algo} chooses a single rate: set env_id to FlatTaxEconomy-v0")
        if env_id and not (algorithm.continuous if env_id.continuous else algorithm.discrete):
            raise ValueError(f"{algo} cannot act in {env_id.name}: set env_id to {env_id.twin}")
        return algo

    @field_validator("hyperparameters", mode="plain")
    @classmethod
    def _check_hyperparameters(cls, settings: Any, info: ValidationInfo) -> Any:
        if "algo" not in info.data:
            return settings
        return ALGORITHMS[info.data["algo"]].settings.parse({} if settings is None else settings)

    @field_validator("curriculum", "evaluation", mode="before")
    @classmethod
    def _allow_empty_section(cls, section: Any) -> Any:
        return {} if section is None else section

    @field_validator("stopper")
    @classmethod
    def _check_stopper(cls, stopper: Any) -> Any:
        try:
            as_stopper(stopper := json.loads(json.dumps(stopper or "none")))
        except TypeError as error:
            raise ValueError(str(error)) from None
        return stopper

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.curriculum.schedule and self.env.get("tax_annealing_schedule") is not None:
            raise ValueError(
                "two schedules: drop env.tax_annealing_schedule, or set curriculum.schedule to null"
            )
        env_id = registry.find(self.env_id)
        if self.evaluation.adapt_steps and not env_id.learns:
            raise ValueError("evaluation.adapt_steps needs a Learning id, whose workers can adapt")
        if isinstance(self.curriculum.schedule, Gate):
            self.curriculum.schedule.metric_among(env_id.info_keys)
        must_obey_masks = self.env.get("strict_mask") and self.schedule is not None
        if must_obey_masks and not ALGORITHMS[self.algo].reads_masks:
            raise ValueError(f"{self.algo} cannot read masks: env.strict_mask needs maskable-ppo")
        self.hyperparameters.check(Context(self.algo, env_id, self.env, self.n_envs))
        return self

    @property
    def economy(self) -> Any:
        """The env's keywords, with defaults filled in."""
        return registry.find(self.env_id).configure(self.env)

    @property
    def first_budget(self) -> int:
        return self.curriculum.budget or self.total_timesteps

    @property
    def schedule(self) -> Schedule | Teacher | None:
        """What opens the mask: the curriculum's schedule, or else the env's own."""
        return self.curriculum.schedule or self.economy.tax_annealing_schedule

    @property
    def episode_steps(self) -> int:
        """The steps of one episode in every replica."""
        default = registry.find(self.env_id).family.config.model_fields["n_periods"].default
        return self.n_envs * int(self.env.get("n_periods", default))

    @property
    def planner_starts_at(self) -> int:
        """The steps that pass before the planner starts, in whole episodes."""
        share = self.hyperparameters.head_start
        return (
            math.ceil(round(share * self.first_budget / self.episode_steps, 6)) * self.episode_steps
        )

    @property
    def workforce(self) -> Workforce:
        return self.hyperparameters.workforce(registry.find(self.env_id), self.env)

    @property
    def workers_threads(self) -> int | None:
        """The `n_threads` of workers who learn, or None for the free cores."""
        return self.n_threads if self.n_threads > 1 else None

    @property
    def adapt_steps(self) -> int:
        """The length of a round in which workers adapt to a planner, before its published score."""
        if (given := self.evaluation.adapt_steps) is not None:
            return given
        workers = self.workforce
        return math.ceil(self.first_budget / 10) if workers.in_env and workers.learn else 0

    @property
    def keeps_final(self) -> bool:
        """Whether workers learn, and no exact ones can say which planner of the run was best."""
        workers, has_started = self.workforce, self.planner_starts_at < self.total_timesteps
        has_exact_judges = workers.in_trainer and workers.can_be_exact
        can_choose = has_exact_judges and self.hyperparameters.planner_learns and has_started
        return workers.learn and not can_choose

    def episodes(self, seeds: range, workers: Policy | None = None) -> Episodes:
        """The episodes that judge a planner. They have these workers, or else exact ones."""
        workforce = self.workforce
        is_exact = workforce.can_be_exact and not workforce.in_env
        episodes = Episodes(self.env_id, self.env, len(seeds), seeds.start)
        return episodes.with_workers(None if is_exact else workers)

    def new_curriculum(self) -> Curriculum:
        clock = asdict(self.clock())
        return Curriculum(self.schedule, clock.pop("unit"), **clock)

    def clock(self, unit: str | None = None, first_phase: bool = False) -> Clock:
        """A clock that starts when the planner does, by default the one that `schedule` reads."""
        if unit is None:
            own = self.env.get("tax_annealing_schedule") is not None
            unit = "episodes" if own else self.curriculum.clock
        span = (
            (self.planner_starts_at, 0)
            if first_phase
            else (self.first_budget, self.planner_starts_at)
        )
        return Clock(unit, self.n_envs, self.episode_steps // self.n_envs, *span)

    def value_at(self, setting: Schedule, steps: int) -> float:
        """Where a setting stands after `steps`, on its own clock or else the curriculum's."""
        return setting(self.clock(setting.clock).read(steps))

    def final_value(self, setting: Schedule) -> float:
        """Where a setting stands when the budget ends."""
        return self.value_at(setting, self.total_timesteps)

    def to_dict(self) -> dict[str, Any]:
        """The complete config as plain data."""
        settings = self.hyperparameters.model_dump(mode="json")
        plain = self.model_dump(mode="json", exclude={"hyperparameters"})
        return {key: plain.get(key, settings) for key in type(self).model_fields}

    def meaning(self) -> dict[str, Any]:
        """The config with every default filled in, so that its spelling does not matter."""
        plain, economy, stopper = self.to_dict(), self.economy, as_stopper(self.stopper)
        env = dict(economy)
        if isinstance(economy, LearningConfig):
            env["learning"] = dict(economy.settings(self.n_envs)) | {"n_threads": None}
        del plain["format_version"]  # whose defaults are filled in too
        plain["env"] = json.loads(json.dumps(env, default=_plain))
        plain["stopper"] = json.loads(json.dumps({"name": stopper.name, **stopper.config}))
        plain["curriculum"]["budget"] = self.first_budget
        plain["evaluation"]["adapt_steps"] = self.adapt_steps
        return plain

    def fingerprints(self) -> dict[str, str]:
        """Runs with one `setup` differ only in seed. Runs with one `economy` share a ladder."""
        env_id, workers = registry.find(self.env_id), self.workforce
        setup = fingerprint(self.to_dict() | {"seed": None})
        if workers.in_env or (workers.in_trainer and not workers.can_be_exact):
            return {"setup": setup, "economy": setup}  # its ladder plays with the run's own workers
        keywords = {k: v for k, v in self.env.items() if k not in _ONLY_FOR_TRAINING}
        name = env_id.twin if env_id.continuous else env_id.name
        return {"setup": setup, "economy": fingerprint([name, keywords])}


def fingerprint(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]


def _plain(value: Any) -> Any:
    if isinstance(value, Schedule | Teacher):
        return value.to_dict()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ValueError(
        f"a config holds plain data, so that a run folder holds no code: {value!r}. An objective "
        "of your own can go by a name, from econ_env.register_welfare"
    )

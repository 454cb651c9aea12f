"""Our own learners on a task: a config that is fitted to the task, and its training."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any, Protocol

from baselines.configs.algorithms import ALGORITHMS
from baselines.configs.config import RunConfig
from baselines.configs.loading import differences, load_config, read_source
from baselines.trainers.features import SCALING_STEPS
from curricula import checks
from curricula.curriculum import ScheduleOrTeacherLike, as_schedule_or_teacher
from econ_env.adapters import registry
from econ_env.planners import Policy

if TYPE_CHECKING:
    from baselines.trainers.sb3.metered import MeteredEnvs

BASELINES = {"ppo": "ppo", "maskable-ppo": "ppo", "sac": "sac"}  # and how their presets' names end
TRAINING_KEYWORDS = ("tax_annealing_schedule", "mask_penalty", "strict_mask")


class OtherEconomyError(ValueError):
    """A config changes the economy that a task fixes."""


class Preset(Enum):
    """Stands for the curriculum that a config has, since None stands for an open mask."""

    CURRICULUM = "the preset's"


class Setting(Protocol):
    """What a learner needs of a `Task`."""

    @property
    def name(self) -> str: ...

    @property
    def budget(self) -> int: ...

    @property
    def env_kwargs(self) -> Mapping[str, Any]: ...

    def id_for(self, continuous: bool) -> str: ...

    def make_envs(
        self, n_envs: int, seed: int, continuous: bool = False, **training: Any
    ) -> "MeteredEnvs": ...


def config_on(
    task: Setting, data: Mapping[str, Any], overrides: Mapping[str, Any]
) -> RunConfig | None:
    """A config with the task's economy and budget filled in. None if it is for another economy."""
    data = dict(data)
    algo = data.pop("baseline", None)
    if algo is not None:
        data = _baseline_on(task, algo) | data
    data = read_source(data, overrides)
    algorithm = ALGORITHMS[checks.one_of("algorithm", data.get("algo", "ppo"), ALGORITHMS)]
    data.setdefault("total_timesteps", task.budget)
    env_id = registry.find(data.setdefault("env_id", task.id_for(not algorithm.discrete)))
    if env_id.name != task.id_for(env_id.continuous):
        return None
    config = load_config(data)
    config = load_config(config, {"env": {**task.env_kwargs, **config.env}})
    _check_fit(config, task, env_id)
    return config


def train_config(
    config: RunConfig,
    task: Setting,
    seed: int,
    curriculum: ScheduleOrTeacherLike | Preset | None = Preset.CURRICULUM,
    clock: str = "episodes",
) -> Policy:
    """Train a config, and return its last planner: choosing among others would take episodes."""
    from baselines.trainers.sb3.cap import CapDriver  # which loads torch
    from baselines.trainers.sb3.trainer import SB3Trainer

    config = load_config(config, {"seed": seed})
    training = {key: value for key, value in config.env.items() if key in TRAINING_KEYWORDS}
    envs = task.make_envs(config.n_envs, seed, registry.find(config.env_id).continuous, **training)
    driver = None
    if not isinstance(curriculum, Preset):
        schedule = None if curriculum is None else as_schedule_or_teacher(curriculum)
        driver = CapDriver(envs, schedule, clock, config.first_budget)
    trainer = SB3Trainer(config, envs, driver)
    last_update_starts_before = task.budget - SCALING_STEPS - trainer.steps_per_update + 1
    trainer.advance(max(1, min(config.total_timesteps, last_update_starts_before)))
    return replace(trainer.policies()["planner"], cap_reached=trainer.tax_cap)


def _baseline_on(task: Setting, algo: str) -> dict[str, Any]:
    """A baseline's preset for the task, cut short if a copy of the task has a smaller budget."""
    ending = BASELINES[checks.one_of("baseline", algo, BASELINES)]
    preset = f"{task.name}-{ending}"
    n_steps = min(read_source(preset).get("total_timesteps", task.budget), task.budget)
    return {"preset": preset, "algo": algo, "total_timesteps": n_steps}


def _check_fit(config: RunConfig, task: Setting, env_id: registry.EnvId) -> None:
    keywords = {key: value for key, value in config.env.items() if key not in TRAINING_KEYWORDS}
    fixed, given = (dict(env_id.configure(each)) for each in (task.env_kwargs, keywords))
    if changed := differences(fixed, given):
        raise OtherEconomyError(
            f"the task {task.name} fixes its economy: drop env.{', env.'.join(changed)}"
        )
    if config.total_timesteps > task.budget:
        raise ValueError(
            f"total_timesteps is {config.total_timesteps:,}, and the task {task.name} has a budget "
            f"of {task.budget:,}: lower it, or leave it out"
        )
    if config.workforce.in_trainer:
        raise ValueError(f"{config.algo} trains workers of its own, and a task fixes its workers")
    if config.stopper != "none":
        raise ValueError("a stopper needs evaluations, which the budget would not count: drop it")

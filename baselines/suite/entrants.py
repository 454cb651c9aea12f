"""What can enter the suite: a user's function, a config, one of our baselines, or a fixed rule."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from baselines.configs.algorithms import ALGORITHMS
from baselines.configs.config import RunConfig
from baselines.configs.loading import PRESETS, differences, load_config, read_source
from baselines.storage.authors import Author
from baselines.suite.attempt import Train
from baselines.suite.rules import RULES, follow_rule
from baselines.suite.tasks import TRAINING_KEYWORDS, Task
from curricula import checks
from econ_env.adapters import registry
from econ_env.planners import Policy

BASELINES = {"ppo": "ppo", "maskable-ppo": "ppo", "sac": "sac"}  # and how their presets' names end
_PRESET_STEMS = {"world": "learning"}  # the others are named after their task


class Entrant(NamedTuple):
    name: str
    tasks: Sequence[Task]
    train: Train
    configs: Mapping[str, RunConfig] = {}  # by task
    author: Author | None = None  # if `train` is a user's function

    @property
    def code(self) -> str | None:
        """The digest that its results are stored with."""
        return self.author.digest if self.author else None


def from_function(train: Train, author: Author, name: str, tasks: Sequence[Task]) -> Entrant:
    if not callable(train):
        raise TypeError(f"train must be a function of a task and a seed, got {train!r:.80}")
    return Entrant(_checked(name), tasks, train, author=author)


def from_source(source: str, tasks: Sequence[Task], overrides: Mapping[str, Any]) -> Entrant:
    """A baseline, a rule, a preset or a config file, on those of `tasks` that it is made for."""
    if source in RULES:
        own = [task for task in tasks if task.name in RULES[source]]
        if not own:
            raise ValueError(f"the rule {source} exists only in {', '.join(RULES[source])}")
        return Entrant(source, own, partial(follow_rule, source))
    path = Path(source)
    if not (source in PRESETS or path.exists() or path.suffix or len(path.parts) > 1):
        raise ValueError(
            f"unknown algorithm {source!r}; choose from: {', '.join([*BASELINES, *RULES])}, or "
            "give a preset or a config file"
        )
    data = {"baseline": source} if source in BASELINES else read_source(source)
    try:
        found = {task.name: _config_on(task, data, overrides) for task in tasks}
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    if not (configs := {name: config for name, config in found.items() if config}):
        raise ValueError(
            f"{source} has an env_id that is in none of the tasks {', '.join(found)}: choose other "
            "tasks, or leave env_id out of the config"
        )
    own = [task for task in tasks if task.name in configs]
    return Entrant(_checked(path.resolve().stem), own, partial(_train_config, configs), configs)


def _checked(name: str) -> str:
    """It names a folder too."""
    if not (isinstance(name, str) and re.fullmatch(r"\w([\w .,+=()-]{0,58}[\w+)])?", name)):
        raise ValueError(
            f"{name!r:.80} cannot name an algorithm: use up to 60 letters, digits, spaces and -+=.,"
        )
    return name


def _config_on(task: Task, data: dict[str, Any], overrides: Mapping[str, Any]) -> RunConfig | None:
    """None if the config is for another economy."""
    data = dict(data)
    if (algo := data.pop("baseline", None)) is not None:
        ending = BASELINES[checks.one_of("baseline", algo, BASELINES)]
        preset = f"{_PRESET_STEMS.get(task.name, task.name)}-{ending}"
        data = {"preset": preset, "algo": algo} | data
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


def _check_fit(config: RunConfig, task: Task, env_id: registry.EnvId) -> None:
    keywords = {key: value for key, value in config.env.items() if key not in TRAINING_KEYWORDS}
    fixed, given = (dict(env_id.configure(each)) for each in (task.env_kwargs, keywords))
    if changed := differences(fixed, given):
        raise ValueError(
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


def _train_config(configs: Mapping[str, RunConfig], task: Task, seed: int) -> Policy:
    """The last planner, since choosing among earlier ones would take more episodes."""
    from baselines.trainers.sb3.trainer import SB3Trainer  # which loads torch

    config = load_config(configs[task.name], {"seed": seed})
    training = {key: value for key, value in config.env.items() if key in TRAINING_KEYWORDS}
    continuous = registry.find(config.env_id).continuous
    trainer = SB3Trainer(config, task.make_envs(config.n_envs, seed, continuous, **training))
    trainer.advance(max(1, min(config.total_timesteps, task.budget - trainer.steps_per_update + 1)))
    return replace(trainer.policies()["planner"], cap_reached=trainer.tax_cap)

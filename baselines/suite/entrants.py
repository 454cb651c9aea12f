"""What can enter the suite: a user's function, a config, one of our baselines, or a fixed rule."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from baselines.configs.config import RunConfig
from baselines.configs.loading import PRESETS, read_source
from baselines.storage.authors import Author
from baselines.suite.attempt import Train
from baselines.suite.learners import BASELINES, OtherEconomyError, config_on, train_config
from baselines.suite.rules import RULES, follow_rule
from baselines.suite.tasks import Task
from econ_env.planners import Policy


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
        configs = _configs_on(tasks, data, overrides)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    if not configs:
        names = ", ".join(task.name for task in tasks)
        raise ValueError(
            f"{source} has an env_id that is in none of the tasks {names}: choose other "
            "tasks, or leave env_id out of the config"
        )
    own = [task for task in tasks if task.name in configs]
    return Entrant(_checked(path.resolve().stem), own, partial(_train_config, configs), configs)


def _configs_on(
    tasks: Sequence[Task], data: Mapping[str, Any], overrides: Mapping[str, Any]
) -> dict[str, RunConfig]:
    """The config on each task that it is for. Of tasks that share an id, it need fit only one."""
    configs: dict[str, RunConfig] = {}
    refusals: dict[str, OtherEconomyError] = {}
    for task in tasks:
        try:
            if config := config_on(task, data, overrides):
                configs[task.name] = config
        except OtherEconomyError as error:
            refusals.setdefault(task.env_id, error)
    fitted_ids = {task.env_id for task in tasks if task.name in configs}
    for env_id, refusal in refusals.items():
        if env_id not in fitted_ids:
            raise refusal
    return configs


def _checked(name: str) -> str:
    """It names a folder too."""
    if not (isinstance(name, str) and re.fullmatch(r"\w([\w .,+=()-]{0,58}[\w+)])?", name)):
        raise ValueError(
            f"{name!r:.80} cannot name an algorithm: use up to 60 letters, digits, spaces and -+=.,"
        )
    return name


def _train_config(configs: Mapping[str, RunConfig], task: Task, seed: int) -> Policy:
    return train_config(configs[task.name], task, seed)

"""What a config asks of any algorithm's `hyperparameters`."""

from typing import Any, NamedTuple

from econ_env.adapters.registry import EnvId
from econ_env.core.validation import Keywords


class Context(NamedTuple):
    """The rest of a config, as far as hyperparameters must fit it."""

    algo: str
    env_id: EnvId
    env: dict[str, Any]
    n_envs: int


class Workforce(NamedTuple):
    """Who plays a run's workers. Where neither the env nor the trainer does, the economy does."""

    in_env: bool  # a network inside a Learning id
    in_trainer: bool
    learn: bool
    can_be_exact: bool  # whether the economy knows their best responses


class AlgorithmSettings(Keywords):
    """By default a planner learns from the first step on, and leaves the workers to the env."""

    @property
    def head_start(self) -> float:
        """The share of the budget that passes before the planner starts."""
        return 0.0

    @property
    def planner_learns(self) -> bool:
        return True

    def workforce(self, env_id: EnvId, env: dict[str, Any]) -> Workforce:
        learn = env_id.learns and env_id.configure(env).workers_learn
        return Workforce(env_id.learns, False, learn, env_id.has_exact_workers)

    def check(self, context: Context) -> None:
        """Raise a ValueError if these settings do not fit the rest of the config."""

"""The environment ids, and the economy behind each."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym

from curricula import checks
from econ_env.economy import Economy, EconomyConfig
from econ_env.labor import render as labor_render
from econ_env.labor import truth as labor_truth
from econ_env.labor.config import LaborConfig
from econ_env.labor.economy import LaborEconomy


class Family(NamedTuple):
    """The parts of one economy."""

    config: type[EconomyConfig]
    build: Callable[[Any, int], Economy]  # from its config and the number of replicas
    render: ModuleType  # with `ansi(scene)` and `rgb_array(scene)`
    truth: Callable[[Any], labor_truth.Truth] | None  # None where no optimum is known
    cumulative: bool  # whether coin carries over, so that an episode's outcome is its last one
    objectives: tuple[str, ...]  # the welfare functions under which tables show every planner


class EnvId(NamedTuple):
    name: str
    family: Family
    continuous: bool

    def configure(self, keywords: Mapping[str, Any] | None) -> EconomyConfig:
        """Validate the env's keywords."""
        return self.family.config.parse(keywords or {})

    @property
    def twin(self) -> str:
        """The id of the same economy with the other kind of action."""
        twins = (other for other in ENV_IDS.values() if other.family is self.family)
        return next(other.name for other in twins if other.continuous != self.continuous)


LABOR = Family(
    LaborConfig,
    LaborEconomy,
    labor_render,
    labor_truth.truth,
    cumulative=False,
    objectives=("equality_productivity", "fixed_weight_utility"),
)

ENV_IDS = {
    env_id.name: env_id
    for env_id in (
        EnvId("TaxEconomy-v0", LABOR, continuous=False),
        EnvId("TaxEconomyContinuous-v0", LABOR, continuous=True),
    )
}


def find(env_id: str) -> EnvId:
    """Look up an id, with or without the "econ_env:" prefix."""
    return ENV_IDS[checks.one_of("env id", str(env_id).removeprefix("econ_env:"), ENV_IDS)]


def register() -> None:
    """Tell Gymnasium about every id. None has a step limit: each env owns its horizon."""
    for name in ENV_IDS:
        gym.register(
            name,
            entry_point="econ_env.adapters.single:TaxEnv",
            vector_entry_point="econ_env.adapters.vector:TaxVectorEnv",
            kwargs={"env_id": name},
        )

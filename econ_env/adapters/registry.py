"""The environment ids, and the economy behind each."""

import functools
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym

from curricula import checks
from econ_env.economics.brackets import Floats
from econ_env.economy import Economy, EconomyConfig
from econ_env.game import Game
from econ_env.labor import render as labor_render
from econ_env.labor import truth as labor_truth
from econ_env.labor.config import DynamicConfig, FlatConfig, LaborConfig
from econ_env.labor.economy import LaborEconomy
from econ_env.labor.game import LaborGame
from econ_env.workers.config import LearningConfig, LearningLaborConfig
from econ_env.workers.learning import LearningWorkers

_LEARNING = "Learning"


class Family(NamedTuple):
    """The parts of one economy."""

    config: type[EconomyConfig]
    build: Callable[[Any, int], Economy]  # from its config and the number of replicas
    game: Callable[[Any, int], Game]  # likewise, with the workers played from outside
    render: ModuleType  # with `ansi(scene)` and `rgb_array(scene)`
    truth: Callable[[Any], labor_truth.Truth] | None  # None where no optimum is known
    cumulative: bool  # whether coin carries over, so that an episode's outcome is its last one
    objectives: tuple[str, ...]  # the welfare functions under which tables show every planner
    hindsight: Callable[[Any], Floats] | None = None  # each replica's best fixed rates, if no truth
    learners: type[LearningWorkers] = LearningWorkers


class EnvId(NamedTuple):
    name: str
    load: Callable[[], Family]  # so that an economy is imported only by those who use it
    continuous: bool

    @property
    def family(self) -> Family:
        return self.load()

    def configure(self, keywords: Mapping[str, Any] | None) -> EconomyConfig:
        """Validate the env's keywords."""
        return self.family.config.parse(keywords or {})

    @property
    def learns(self) -> bool:
        """Whether its workers learn inside `step`."""
        return self.name.startswith(_LEARNING)

    def without_learning(self, keywords: Mapping[str, Any] | None) -> tuple[str, dict[str, Any]]:
        """The id and keywords of the same economy, with its exact or scripted workers."""
        kept = {k: v for k, v in (keywords or {}).items() if k not in LearningConfig.model_fields}
        return self.name.removeprefix(_LEARNING), kept

    def with_learning(self, keywords: Mapping[str, Any] | None) -> "EnvId":
        """The id in which the workers that these keywords name would go on learning."""
        learning = ENV_IDS.get(_LEARNING + self.name)
        if learning is None or "workers" not in (keywords or {}):
            use = learning.name if learning else "a Learning id"
            raise ValueError(f"the workers of {self.name} do not learn: for adapt_steps, use {use}")
        return learning

    @property
    def twin(self) -> str:
        """The id of the same economy with the other kind of action, or the nearest to it."""
        twins = (other for other in ENV_IDS.values() if other.load is self.load)
        others = (other.name for other in twins if other.continuous != self.continuous)
        return next(others, "TaxEconomyContinuous-v0")


@functools.cache
def _labor() -> Family:
    return Family(
        LaborConfig,
        LaborEconomy,
        LaborGame,
        labor_render,
        labor_truth.truth,
        cumulative=False,
        objectives=("equality_productivity", "fixed_weight_utility"),
    )


@functools.cache
def _flat() -> Family:
    return _labor()._replace(config=FlatConfig)


@functools.cache
def _dynamic() -> Family:
    from econ_env.labor.dynamic import DynamicEconomy
    from econ_env.labor.hindsight import best_fixed_rates

    return _labor()._replace(
        config=DynamicConfig,
        build=DynamicEconomy,
        game=_no_game,
        truth=None,
        hindsight=best_fixed_rates,
    )


def _no_game(config: Any, n_envs: int) -> Game:
    raise ValueError("the dynamic economy's workers follow its rule: play them in TaxEconomy-v0")


@functools.cache
def _world() -> Family:
    from econ_env.workers.world import WorldLearners
    from econ_env.world import render
    from econ_env.world.config import WorldConfig
    from econ_env.world.economy import WorldEconomy
    from econ_env.world.game import WorldGame

    return Family(
        WorldConfig,
        WorldEconomy,
        WorldGame,
        render,
        truth=None,
        cumulative=True,
        objectives=("equality_productivity", "inverse_income_utility"),
        learners=WorldLearners,
    )


@functools.cache
def _learning_labor() -> Family:
    return _labor()._replace(config=LearningLaborConfig)


@functools.cache
def _learning_world() -> Family:
    from econ_env.workers.world import LearningWorldConfig

    return _world()._replace(config=LearningWorldConfig)


ENV_IDS = {
    env_id.name: env_id
    for env_id in (
        EnvId("TaxEconomy-v0", _labor, continuous=False),
        EnvId("TaxEconomyContinuous-v0", _labor, continuous=True),
        EnvId("FlatTaxEconomy-v0", _flat, continuous=False),
        EnvId("DynamicTaxEconomy-v0", _dynamic, continuous=False),
        EnvId("DynamicTaxEconomyContinuous-v0", _dynamic, continuous=True),
        EnvId("GatherTradeBuild-v0", _world, continuous=False),
        EnvId("GatherTradeBuildContinuous-v0", _world, continuous=True),
        EnvId("LearningTaxEconomy-v0", _learning_labor, continuous=False),
        EnvId("LearningTaxEconomyContinuous-v0", _learning_labor, continuous=True),
        EnvId("LearningGatherTradeBuild-v0", _learning_world, continuous=False),
        EnvId("LearningGatherTradeBuildContinuous-v0", _learning_world, continuous=True),
    )
}


def find(env_id: str) -> EnvId:
    """Look up an id, with or without the "econ_env:" prefix."""
    return ENV_IDS[checks.one_of("env id", str(env_id).removeprefix("econ_env:"), ENV_IDS)]


def register() -> None:
    """Tell Gymnasium about every id. None has a step limit: each env owns its horizon."""
    for name, env_id in ENV_IDS.items():
        gym.register(
            name,
            entry_point="econ_env.adapters.single:TaxEnv",
            vector_entry_point="econ_env.adapters.vector:TaxVectorEnv",
            nondeterministic=env_id.learns,  # a seed does not undo what workers have learned
            kwargs={"env_id": name},
        )

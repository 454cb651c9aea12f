"""From an env's keywords to its workers."""

from collections.abc import Mapping
from typing import Any

from econ_env.base.config import EconomyConfig
from econ_env.base.game import Game
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.config import SCRIPTED, LearningConfig
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import check_workers, load_frozen_workers, load_workers

_POLICY = "workers.policy"


def has_script(config: EconomyConfig) -> bool:
    """Whether the economy's own workers play: scripted, or exact."""
    return getattr(config, "workers", SCRIPTED) == SCRIPTED


def holds_workers(state: Mapping[str, Any]) -> bool:
    """Whether this is the state of a Learning id, with workers who learn or are frozen."""
    return "workers.weights" in state or _POLICY in state


def workers_for(game: Game, learners: type[LearningWorkers]) -> Workers:
    """The workers that the game's keywords name."""
    config: Any = game.config
    if has_script(config):
        return FixedWorkers(game)
    if not isinstance(config, LearningConfig):
        rule = config.workers
        return FixedWorkers(game, rule if callable(rule) else load_frozen_workers(rule, game))
    if config.workers is not None and not config.workers_learn:
        return frozen_workers(game, config.workers)
    start = None if config.workers is None else load_workers(config.workers)
    workers = learners(game, config.settings(game.n_envs, start), start)
    if config.workers_learn:
        return workers
    frozen = frozen_workers(game, workers.policy)
    frozen.untaught = True
    return frozen


def frozen_workers(game: Game, source: Any) -> Workers:
    is_saved = isinstance(game.config, LearningConfig)
    return (_FrozenLearners if is_saved else FixedWorkers)(game, load_frozen_workers(source, game))


class _FrozenLearners(FixedWorkers):
    """A Learning id's state holds its workers even when they are frozen."""

    def state_dict(self, with_rollout: bool = True) -> dict[str, Any]:
        assert isinstance(self._rule, Policy)
        return {_POLICY: self._rule.to_array()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if _POLICY not in state:
            raise ValueError(
                "the state dict holds no frozen workers: make the env with the keywords that it "
                "was saved with"
            )
        check_workers(policy := Policy.from_array(state[_POLICY]), self.game)
        self._rule = policy

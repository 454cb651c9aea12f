"""Workers who do not learn."""

import copy
from collections.abc import Callable
from typing import Any

from econ_env.base.actions import ActionReader
from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.policies import act_by_policy, check_workers


class FixedWorkers(Workers):
    """Workers who follow a policy, a function of observations and masks, or a script."""

    def __init__(self, game: Game, rule: Policy | Callable[..., Any] | None = None) -> None:
        super().__init__(game)
        if isinstance(rule, Policy):
            check_workers(rule, game)
        self._rule = rule
        space = game.worker_action_space()
        self._reader = ActionReader("workers'", "worker", space, game.worker_actions)

    @property
    def policy(self) -> Policy | None:
        return copy.deepcopy(self._rule) if isinstance(self._rule, Policy) else None

    def _act(self, rates: Floats, which: Flags) -> None:
        game = self.game
        if self._rule is None:
            game.script_actions(rates, which)
        elif isinstance(self._rule, Policy):
            act_by_policy(self._rule, game, which)
        else:
            self._reader.read(self._rule(game.worker_obs.copy(), copy.copy(game.worker_masks)))

"""Workers who share one network, and improve it from their own experience as they play."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core import saved_state
from econ_env.economics.brackets import Floats
from econ_env.learning.heads import GAUSSIAN, Head
from econ_env.learning.matrices import Matrix
from econ_env.learning.network import Network, initial_layers
from econ_env.learning.ppo import DivergedError, Learner, fold
from econ_env.learning.settings import LearningSettings, Pace
from econ_env.planners.policy import Layer, Policy
from econ_env.workers.base import Workers
from econ_env.workers.policies import check_workers
from econ_env.workers.random_rates import mean_observation

_PREFIX = "workers."


class LearningWorkers(Workers):
    """Workers who start as `start`, or from nothing. Errors call their settings `key`.

    They follow their settings' schedules, unless a trainer sets `pace`.
    """

    def __init__(
        self, game: Game, settings: LearningSettings, start: Policy | None, key: str = "learning"
    ) -> None:
        super().__init__(game)
        self.settings = settings
        self.pace: Pace | None = None
        self.who_learns = np.ones(self.returns.shape, bool)
        self._space = space = game.worker_action_space()
        head = Head(1, int(space.n)) if isinstance(space, spaces.Discrete) else GAUSSIAN
        self._head = head
        centre = mean_observation(game, np.random.default_rng(0))
        self._sizes = [len(centre), *settings.net_arch, head.n_outputs + 1]
        if start is None:
            layers = initial_layers(self._sizes, np.random.default_rng(0))
        else:
            check_workers(start, game)
            layers = fold(_trainable(start, head.n_outputs + 1), -centre)
        shape = settings.n_steps, self.returns.size
        network = Network(layers, centre)
        self._learner = Learner(settings, key, network, head, shape, settings.n_threads)
        self.n_decisions, self._seed, self._n_draws = 0, 0, 0
        self.untaught = start is None

    @property
    def policy(self) -> Policy:
        *hidden, (weight, bias) = fold(self._learner.network.layers(), self._learner.network.centre)
        n, space = self._head.n_choices or 1, self._space
        is_box = isinstance(space, spaces.Box)
        return Policy(
            members=[[*hidden, (weight[:n], bias[:n])]],
            activation="relu",
            head="tanh" if is_box else "categorical",
            action_shape=[1] if is_box else [],
            observation_names=list(self.game.worker_observation_names),
            action_range=[0.0, float(space.high[0])] if isinstance(space, spaces.Box) else [-1, 1],
            training_layer=(weight[n:], bias[n:]),
            learning=self.settings.standing_at(self.n_decisions),
        )

    def seed(self, seed: int) -> None:
        """Workers who have never acted also draw their first network."""
        self._seed, self._n_draws = seed % 2**63, 0
        if self.untaught:
            rng = np.random.default_rng([self._seed, 0])
            self._learner.network.start_over(initial_layers(self._sizes, rng))

    def reset(self, which: Flags) -> None:
        super().reset(which)
        self._learner.end_episodes(which.repeat(self.returns.shape[1]))

    def learn(self) -> None:
        if not self._learner.n_filled:
            return
        learning_rate, ent_coef, _ = self._pace_now()
        try:
            self._learner.learn(self._observations(), learning_rate, ent_coef, self._next_rng())
        except DivergedError as error:
            raise DivergedError(f"the workers' learning diverged: {error}") from None

    def learner_state(self) -> dict[str, Any]:
        """The weights and the optimiser alone."""
        return self._learner.network.state_dict() | {"centre": self._learner.network.centre.copy()}

    def load_learner_state(self, state: Mapping[str, Any]) -> None:
        self._learner.network.centre[...] = state["centre"]
        self._learner.network.load_state_dict(state)
        self.untaught = False

    def state_dict(self, with_rollout: bool = True) -> dict[str, Any]:
        return self._copies(self._learner.n_filled if with_rollout else 0)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        n_filled = int(np.clip(state.get(f"{_PREFIX}n_filled", 0), 0, self._learner.n_steps - 1))
        saved_state.load(state, arrays := self._copies(n_filled))
        found = {name.removeprefix(_PREFIX): array for name, array in arrays.items()}
        choices = range(self._head.n_choices)  # kernels use them as indices
        if n_filled and choices and not np.isin(found["actions"], choices).all():
            raise ValueError("the state dict's 'workers.actions' holds an unknown action")
        self.load_learner_state(found | {"optimizer": found})
        for name, array in self._rollout(n_filled).items():
            array[...] = found[name]
        self.n_decisions, self._seed = int(found["n_decisions"]), int(found["seed"])
        self._n_draws, self.untaught = int(found["n_draws"]), bool(found["untaught"])
        self._learner.n_filled = n_filled

    def _copies(self, n_filled: int) -> dict[str, Any]:
        """Copies of everything that changes, with this many steps of the rollout."""
        state = self.learner_state()
        counts = {"n_decisions": self.n_decisions, "seed": self._seed, "n_draws": self._n_draws}
        counts |= {"n_filled": n_filled, "untaught": self.untaught}
        flat = state.pop("optimizer") | state | counts | self._rollout(n_filled)
        return {_PREFIX + name: np.array(value) for name, value in flat.items()}

    def _rollout(self, n_filled: int) -> dict[str, Any]:
        return self._learner.rows(0, n_filled)._asdict() if n_filled else {}

    def _play(self, n_steps: int, rates: Floats, which: Flags, last: Flags) -> None:
        learner, counts = self._learner, (self.who_learns & which[:, None]).ravel()
        self.untaught = False
        while n_steps:
            n_now = min(n_steps, learner.n_steps - learner.n_filled)
            learner.prepare(n_now, counts, self._next_rng())
            self._collect(n_now, rates, which, self._pace_now().labor_cost)
            self.n_decisions += n_now * int(counts.sum())
            n_steps -= n_now
            if not n_steps:
                learner.end_episodes(last.repeat(self.returns.shape[1]))
            if learner.n_filled == learner.n_steps:
                self.learn()

    def _collect(self, n_steps: int, rates: Floats, which: Flags, labor_cost: float) -> None:
        """Play and record these steps. Workers feel the share `labor_cost` of labor's cost."""
        take_step = partial(self._step, rates, which)
        for _ in range(n_steps):
            self._learner.record(self.game.shaped_rewards(take_step, rates, labor_cost).ravel())

    def _act(self, rates: Floats, which: Flags) -> None:
        masks, shape = self.game.worker_masks, self.returns.shape
        rows = None if masks is None else masks.reshape(self.returns.size, -1)
        actions = self._learner.choose(self._observations(), rows).reshape(shape)
        if isinstance(self._space, spaces.Box):
            actions = (np.tanh(actions) + 1) / 2 * self._space.high[0]
        self.game.worker_actions[...] = actions

    def _observations(self) -> Matrix:
        return self.game.worker_obs.reshape(self.returns.size, -1)

    def _pace_now(self) -> Pace:
        return self.pace or self.settings.pace_at(self.n_decisions)

    def _next_rng(self) -> np.random.Generator:
        """Two counts decide every draw, which makes the state easy to save."""
        self._n_draws += 1
        return np.random.default_rng([self._seed, self._n_draws])


def _trainable(policy: Policy, n_outputs: int) -> Sequence[Layer]:
    """A policy's layers, with the outputs that only training needs."""
    layers = policy.members[0]
    if len(policy.members) > 1 or len(layers) < 2 or policy.activation != "relu":
        raise ValueError(
            "only a single ReLU network can go on learning, and these workers are a pool or "
            "another kind: freeze them"
        )
    *hidden, (weight, bias) = layers
    n_more = n_outputs - len(bias)
    blank = np.zeros((n_more, weight.shape[1]), np.float32), np.zeros(n_more, np.float32)
    more = policy.training_layer or blank
    return [*hidden, (np.vstack([weight, more[0]]), np.hstack([bias, more[1]]))]

"""The planner's view of B replicas, one tax period per step. Every single-agent API wraps this."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.government import Government
from econ_env.adapters.usual_gain import usual_gain
from econ_env.base.economy import Flags, Scene
from econ_env.base.game import Game
from econ_env.core import saved_state, streams
from econ_env.core.upgrade import upgraded_state
from econ_env.core.validation import UnknownKeyError
from econ_env.economics.brackets import Floats
from econ_env.workers.base import Workers
from econ_env.workers.choosing import has_script, workers_for

MAX_ENVS = 1_000_000
_CURRICULUM = "curriculum."
_CAPTION = {"equality": ".3f", "productivity": ",.0f"}


class EpisodeOverError(ResetNeeded, RuntimeError):
    """A step came before the first reset or after the horizon."""


class PlannerBatch:
    """An economy, its government and its workers. Nothing resets by itself here.

    `workers` is None where the economy plays its own, a period at a time. With `as_game` the
    economy is always a `Game`, whose workers the caller may replace or play.
    """

    def __init__(
        self, env_id: str, n_envs: int, keywords: Mapping[str, Any] | None, as_game: bool = False
    ) -> None:
        self.env_id = registry.find(env_id)
        self.n_envs = checks.integer("the number of envs", n_envs, 1, MAX_ENVS)
        self.config, family = _configured(self.env_id, keywords), self.env_id.family
        self.keywords = dict(keywords or {})
        self.workers: Workers | None = None
        if as_game or not has_script(self.config):
            game = self.env_id.game()(self.config, self.n_envs)
            self.workers = workers_for(game, family.learners)
        self.economy = (
            self.workers.game if self.workers else family.economy(self.config, self.n_envs)
        )
        registry.check_instruments(self.config, self.economy.summary_names)
        self.government = Government(self.economy, self.env_id.continuous)
        self.everyone = np.ones(self.n_envs, bool)
        self.started = np.zeros(self.n_envs, bool)
        self.unseeded: Flags | None = self.everyone.copy()  # None from the first reset on
        self.resumed_at: int | None = None  # the step from which the next reset goes on training
        self.set_aside: list[Workers | None] = []  # its own workers, while it follows a training
        self.mask_penalty: float = self.config.mask_penalty
        self._is_gated = self.government.curriculum.is_gated

    @property
    def game(self) -> Game:
        return cast(Game, self.economy)

    @cached_property
    def usual_gain(self) -> float:
        name, keywords = self.env_id.without_learning(self.keywords)
        return usual_gain(self.env_id.family.economy, registry.find(name).configure(keywords))

    def penalties(self) -> Floats:
        """What each replica's last action costs the learner. The economy's rewards leave it out."""
        excess = self.mask_penalty * self.government.clock["excess"]
        return excess * self.usual_gain if excess.any() else excess

    def seed(self, seed: int | Sequence[int | None] | None, which: Flags | None = None) -> None:
        """Seed replica i with `seed + i`, or with `seed[i]`. None leaves a stream running."""
        if seed is None:
            return
        chosen = self.everyone if which is None else which
        if isinstance(seed, Sequence):
            if len(seed) != self.n_envs:
                raise ValueError(f"seed lists {len(seed)} seeds for {self.n_envs} envs")
            chosen = chosen & [each is not None for each in seed]
            states = np.hstack([streams.seeded(0 if each is None else each) for each in seed])
        else:
            states = streams.seeded(seed, self.n_envs)
        np.copyto(self.economy.streams, states, where=chosen)
        if self.unseeded is not None:
            self.unseeded &= ~chosen
        if self.workers and chosen[0]:
            self.workers.seed(int(states[0]))

    def check_options(self, options: Mapping[str, Any] | None) -> None:
        """Other libraries pass options of their own to `reset`, so only ours are refused."""
        for key in options or ():
            if key in type(self.config).model_fields:
                raise ValueError(f"reset cannot change {key}: make the env with {key}=...")
            if key in ("tax_cap", "completions"):
                raise ValueError(f"reset cannot change {key}: call set_{key} before it")

    def reset(self, which: Flags) -> None:
        if self.unseeded is not None:  # entropy comes only now, so that copies of a new env differ
            waiting, self.unseeded = self.unseeded, None
            self.seed(int(streams.unseeded(1)[0]), waiting)
        if self.resumed_at is not None:  # the seed may well be the one that training began with
            entropies = ([self.resumed_at, state] for state in self.economy.streams.tolist())
            self.seed([int(np.random.default_rng(each).integers(2**53)) for each in entropies])
            self.resumed_at = None
        self.economy.reset(which)
        self.government.start_episodes(which)
        self.started[which] = True
        if self.workers:
            self.workers.reset(which)

    def play(self, which: Flags) -> None:
        """Play one period under the rates that the government has set."""
        if self.workers:
            last = self.government.clock["period"] + 1 >= self.config.n_periods
            self.workers.play_period(self.government.rates, which, last)
        else:
            self.economy.play_period(self.government.rates, which)
        self.end_period(which, self.economy.outcome["reward"] if self._is_gated else None)

    def end_period(self, which: Flags, rewards: Any) -> None:
        self.government.end_period(which)
        if self._is_gated:
            self.government.curriculum.step(rewards, self.info(), which)

    def observe(self) -> NDArray[np.float32]:
        return self.government.observe(self.economy.summary).copy()

    def at_horizon(self) -> Flags:
        return self.government.clock["period"] >= self.config.n_periods

    def info(self) -> dict[str, NDArray[Any]]:
        """The last period's facts, as new arrays over replicas."""
        clock, outcome = self.government.clock, self.economy.outcome
        return {
            "rates": self.government.rates.copy(),
            "tax_cap": clock["cap"].copy(),
            "n_clipped": clock["n_clipped"].copy(),
            "mask_penalty": self.penalties(),
            **{name: outcome[name].copy() for name in self.economy.reported},
        }

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Every replica's snapshot, stacked."""
        snapshots = [self.economy.snapshot(replica) for replica in range(self.n_envs)]
        return {name: np.stack([each[name] for each in snapshots]) for name in snapshots[0]}

    def render(self, replica: int, mode: str) -> Any:
        return getattr(self.env_id.family.render, mode)(self.scene(replica))

    def scene(self, replica: int, when: str | None = None) -> Scene:
        clock, outcome = self.government.clock[replica], self.economy.outcome[replica]
        when = when or f"period {clock['period']}/{self.config.n_periods}"
        shown = [name for name in _CAPTION if name in self.economy.reported] or ["reward"]
        figures = (f"{name} {outcome[name]:{_CAPTION.get(name, '.3g')}}" for name in shown)
        caption = "   ".join([when, f"cap {clock['cap']:.0%}", *figures])
        snapshot, rates = self.economy.snapshot(replica), self.government.rates[replica]
        return Scene(self.config, snapshot, rates.copy(), float(clock["cap"]), caption)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything that changes, not copied, each with the replicas on its first axis."""
        own = {"clock": self.government.clock, "rates": self.government.rates}
        economy = {f"economy.{name}": array for name, array in self.economy.arrays().items()}
        return own | {"started": self.started} | economy

    def state_dict(self, replica: int | None = None) -> dict[str, Any]:
        """The state of one replica, or of all, with what they share."""
        return saved_state.save(self._arrays_of(replica)) | self.shared_state()

    def load_state_dict(self, state: Mapping[str, Any], replica: int | None = None) -> None:
        """Restore one replica, or all. If the state is not fit to play on, nothing changes."""
        arrays, backup = self._arrays_of(replica), self.state_dict(replica)
        saved_state.load(upgraded_state(state), arrays)
        replicas = slice(None) if replica is None else slice(replica, replica + 1)
        try:
            self.economy.check_state(replicas)
            self.load_shared_state(state)
        except ValueError:
            saved_state.load(backup, arrays)
            self.load_shared_state(backup)
            raise
        if self.unseeded is not None:
            self.unseeded[replicas] = False

    def shared_state(self, with_rollout: bool = True) -> dict[str, Any]:
        """What the workers have learned, and where a gate stands."""
        gate = self.government.curriculum.state_dict() if self._is_gated else {}
        state = {_CURRICULUM + name: np.array(value) for name, value in gate.items()}
        learned = self.workers.state_dict(with_rollout) if self.workers else {}
        return saved_state.save(state | learned)

    def load_shared_state(self, state: Mapping[str, Any]) -> None:
        if self.workers:
            self.workers.load_state_dict(state)
        if self._is_gated:
            names = [name for name in state if name.startswith(_CURRICULUM)]
            gate = {name.removeprefix(_CURRICULUM): state[name].tolist() for name in names}
            self.government.curriculum.load_state_dict({"steps": 0} | gate)

    def _arrays_of(self, replica: int | None) -> dict[str, NDArray[Any]]:
        index = slice(None) if replica is None else replica
        return {name: array[index, ...] for name, array in self.arrays().items()}


def _configured(env_id: registry.EnvId, keywords: Mapping[str, Any] | None) -> Any:
    """TorchRL tries keywords of its own, and drops those that are refused in Python's words."""
    try:
        return env_id.configure(keywords)
    except UnknownKeyError as error:
        message = str(error).replace("unknown key", "unexpected keyword argument", 1)
        raise UnknownKeyError(message) from None

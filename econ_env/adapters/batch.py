"""The planner's view of B replicas, one tax period per step. Every single-agent API wraps this."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import onlookers, registry
from econ_env.adapters.government import Government
from econ_env.adapters.mask import STATE
from econ_env.adapters.usual_gain import usual_gain
from econ_env.base.economy import Flags, Scene
from econ_env.base.game import Game
from econ_env.core import saved_state, streams
from econ_env.core.upgrade import curriculum_in, upgraded_state
from econ_env.core.validation import UnknownKeyError
from econ_env.economics.brackets import Floats
from econ_env.workers.base import Workers
from econ_env.workers.choosing import has_script, workers_for

MAX_ENVS = 1_000_000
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
        measure_usual_gain = partial(usual_gain, self.env_id, self.keywords)
        self.government = Government(self.economy, self.env_id.continuous, measure_usual_gain)
        self.mask = self.government.mask
        self.everyone = np.ones(self.n_envs, bool)
        self.started = np.zeros(self.n_envs, bool)
        self.unseeded: Flags | None = self.everyone.copy()  # None from the first reset on
        self.resumed_at: int | None = None  # the step from which the next reset goes on training
        self.set_aside: list[Workers | None] = []  # its own workers, while it follows a training
        self.task: str | None = None  # the benchmark's task that it was made for, if any
        self.onlookers: list[onlookers.Onlooker] = []  # who are told of this batch's periods
        self._is_taught = self.mask.curriculum.is_taught
        self._streams_before_reset: NDArray[np.uint64] | None = None

    @property
    def game(self) -> Game:
        return cast(Game, self.economy)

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
        """Refuse our keywords as options of `reset`. Other libraries pass options of their own."""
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
        self._streams_before_reset = self.economy.streams.copy()
        self.economy.reset(which)
        self.government.start_episodes(which)
        self.started[which] = True
        if self.workers:
            self.workers.reset(which)

    def rewind(self) -> None:
        """Let the next reset draw the present episodes again, if none of them has had a step."""
        if self._streams_before_reset is not None and not self.government.clock["period"].any():
            self.economy.streams[...] = self._streams_before_reset

    def play(self, which: Flags) -> None:
        """Play one period under the rates that the government has set."""
        if self.workers:
            last = self.government.clock["period"] + 1 >= self.config.n_periods
            self.workers.play_period(self.government.rates, which, last)
        else:
            self.economy.play_period(self.government.rates, which)
        self.end_period(which)

    def end_period(self, which: Flags, gains: Floats | None = None) -> None:
        """Move the clocks. `gains` are the period's rewards, if the outcome does not hold them."""
        self.government.end_period(which)
        if self._is_taught:
            gains = self.economy.outcome["reward"] if gains is None else gains
            self.mask.curriculum.step(gains, self.info(), which)
        if (self.onlookers or onlookers.OF_THIS_PROCESS) and self.government.rates_from:
            for tell in (*self.onlookers, *onlookers.OF_THIS_PROCESS):
                tell(self, which)

    def rewards(self) -> Floats:
        """What a learner gets for the last period, which is its gain less the mask's penalty."""
        rewards, _ = self.mask.charge_all(self.economy.outcome["reward"])
        return rewards

    def observe(self) -> NDArray[np.float32]:
        return self.government.observe(self.economy.summary).copy()

    def at_horizon(self) -> Flags:
        return self.government.clock["period"] >= self.config.n_periods

    def info(self) -> dict[str, NDArray[Any]]:
        """The last period's facts, as new arrays over replicas."""
        mask, outcome = self.mask.state, self.economy.outcome
        _, penalties = self.mask.charge_all(outcome["reward"])
        return {
            "rates": self.government.rates.copy(),
            "tax_cap": mask["cap"].copy(),
            "n_clipped": mask["n_clipped"].copy(),
            "mask_penalty": penalties,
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
        cap = float(self.mask.state["cap"][replica])
        when = when or f"period {clock['period']}/{self.config.n_periods}"
        shown = [name for name in _CAPTION if name in self.economy.reported] or ["reward"]
        figures = (f"{name} {outcome[name]:{_CAPTION.get(name, '.3g')}}" for name in shown)
        caption = "   ".join([when, f"cap {cap:.0%}", *figures])
        snapshot, rates = self.economy.snapshot(replica), self.government.rates[replica]
        return Scene(self.config, snapshot, rates.copy(), cap, caption)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything that changes, not copied, each with the replicas on its first axis."""
        own = {"clock": self.government.clock, "rates": self.government.rates}
        mask = {f"clock.{name}": self.mask.state[name] for name in STATE.names or ()}
        economy = {f"economy.{name}": array for name, array in self.economy.arrays().items()}
        return own | mask | {"started": self.started} | economy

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
        self._streams_before_reset = None

    def shared_state(self, with_rollout: bool = True) -> dict[str, Any]:
        """What the workers have learned, and where a teacher stands."""
        state = self.workers.state_dict(with_rollout) if self.workers else {}
        if self._is_taught:
            state["curriculum"] = np.array(json.dumps(self.mask.curriculum.state_dict()))
        return saved_state.save(state)

    def load_shared_state(self, state: Mapping[str, Any]) -> None:
        if self.workers:
            self.workers.load_state_dict(state)
        self.load_teachers_state(state)

    def load_teachers_state(self, state: Mapping[str, Any]) -> None:
        if self._is_taught:
            self.mask.curriculum.load_state_dict(curriculum_in(state))

    def _arrays_of(self, replica: int | None) -> dict[str, NDArray[Any]]:
        index = slice(None) if replica is None else replica
        return {name: array[index, ...] for name, array in self.arrays().items()}


def _configured(env_id: registry.EnvId, keywords: Mapping[str, Any] | None) -> Any:
    """The id's config. An unknown keyword is refused in Python's own words, which TorchRL needs."""
    try:
        return env_id.configure(keywords)
    except UnknownKeyError as error:
        message = str(error).replace("unknown key", "unexpected keyword argument", 1)
        raise UnknownKeyError(message) from None

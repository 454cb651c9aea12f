"""The planner's view of B replicas, one tax period per step. Every single-agent API wraps this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from curricula import Schedule, checks
from econ_env.adapters import registry
from econ_env.adapters.government import Government
from econ_env.core import saved_state, streams
from econ_env.economy import Economy, Flags, Scene

MAX_ENVS = 1_000_000
RENDER_MODES = ("ansi", "rgb_array")


class EpisodeOverError(ResetNeeded, RuntimeError):
    """A step came before the first reset or after the horizon."""


class PlannerBatch:
    """An economy and its government. Nothing resets by itself here."""

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        keywords: Mapping[str, Any] | None,
        build: Callable[[Any, int], Economy] | None = None,  # in place of the id's own economy
    ) -> None:
        self.env_id = registry.find(env_id)
        self.n_envs = checks.integer("the number of envs", n_envs, 1, MAX_ENVS)
        self.config = self.env_id.configure(keywords)
        self.economy = (build or self.env_id.family.build)(self.config, self.n_envs)
        self.government = Government(
            self.config, self.n_envs, self.env_id.continuous, self.economy.summary_names
        )
        self.everyone = np.ones(self.n_envs, bool)
        self.started = np.zeros(self.n_envs, bool)

    def seed(self, seed: int | Sequence[int | None] | None, which: Flags | None = None) -> None:
        """Seed replica i with `seed + i`, or with `seed[i]`. None leaves a stream running."""
        which = self.everyone if which is None else which
        if isinstance(seed, Sequence):
            if len(seed) != self.n_envs:
                raise ValueError(f"seed lists {len(seed)} seeds for {self.n_envs} envs")
            for replica, each in enumerate(seed):
                if each is not None and which[replica]:
                    self.economy.streams[replica] = streams.seeded(each)[0]
        elif seed is not None:
            np.copyto(self.economy.streams, streams.seeded(seed, self.n_envs), where=which)

    def reset(self, which: Flags) -> None:
        self.economy.reset(which)
        self.government.start_episodes(which)
        self.started |= which

    def play(self, which: Flags) -> None:
        """Play one period under the rates that the government has set."""
        self.economy.play_period(self.government.rates, which)
        self.government.end_period(which)

    def observe(self) -> NDArray[np.float32]:
        return self.government.observe(self.economy.summary)

    def at_horizon(self) -> Flags:
        return self.government.clock["period"] >= self.config.n_periods

    def info(self) -> dict[str, NDArray[Any]]:
        """The last period's facts, as new arrays over replicas."""
        clock, outcome = self.government.clock, self.economy.outcome
        return {
            "rates": self.government.rates.copy(),
            "tax_cap": clock["cap"].copy(),
            "n_clipped": clock["n_clipped"].copy(),
            **{name: outcome[name].copy() for name in ("welfare", "equality", "productivity")},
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
        caption = (
            f"{when}   cap {clock['cap']:.0%}   "
            f"equality {outcome['equality']:.3f}   productivity {outcome['productivity']:,.0f}"
        )
        snapshot, rates = self.economy.snapshot(replica), self.government.rates[replica]
        return Scene(self.config, snapshot, rates.copy(), float(clock["cap"]), caption)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything that changes, not copied, each with the replicas on its first axis."""
        own = {"clock": self.government.clock, "rates": self.government.rates}
        economy = {f"economy.{name}": array for name, array in self.economy.arrays().items()}
        return own | {"started": self.started} | economy

    def state_dict(self, replica: int | None = None) -> dict[str, Any]:
        """The state of one replica, or of all."""
        return saved_state.save(self._arrays_of(replica))

    def load_state_dict(self, state: Mapping[str, Any], replica: int | None = None) -> None:
        """Restore one replica, or all. If the state is not fit to play on, nothing changes."""
        arrays, backup = self._arrays_of(replica), self.state_dict(replica)
        saved_state.load(state, arrays)
        replicas = slice(None) if replica is None else slice(replica, replica + 1)
        try:
            self.economy.check_state(replicas)
        except ValueError:
            saved_state.load(backup, arrays)
            raise

    def _arrays_of(self, replica: int | None) -> dict[str, NDArray[Any]]:
        index = slice(None) if replica is None else replica
        return {name: array[index, ...] for name, array in self.arrays().items()}


class ReplicaControls:
    """What `env.unwrapped` offers, and what vector envs offer for each of their replicas."""

    render_mode: str | None

    def __init__(self, batch: PlannerBatch, replica: int, render_mode: str | None) -> None:
        self._batch, self._replica = batch, replica
        self.render_mode = check_render_mode(render_mode)

    @property
    def config(self) -> Any:
        """The env's keywords, with defaults filled in."""
        return self._batch.config

    @property
    def annealing(self) -> tuple[Schedule | None, int, float]:
        """For trainers: the env's own schedule, its `n_periods`, and the cap when fully open."""
        return self.config.tax_annealing_schedule, self.config.n_periods, self.config.largest_rate

    @property
    def observation_names(self) -> list[str]:
        return list(self._batch.government.observation_names)

    @property
    def completions(self) -> int:
        """Tax periods played, divided by `n_periods`."""
        return int(self._batch.government.clock["n_played"][self._replica]) // self.config.n_periods

    @property
    def tax_cap(self) -> float:
        """The largest rate magnitude that this episode allows."""
        return float(self._batch.government.clock["cap"][self._replica])

    def set_completions(self, n: int) -> None:
        """Set the clock. The cap follows now if the episode has had no step, else at reset."""
        self._batch.government.set_completions(n, self._replica)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        """Override the env's clock until given None.

        Applies now if the episode has had no step, and otherwise, or with `now=False`, from the
        next reset.
        """
        self._batch.government.set_tax_cap(rate, self._replica, now)

    def action_masks(self) -> Flags:
        """Which grid rates are open: flat, bracket by bracket."""
        return self._batch.government.masks(slice(self._replica, self._replica + 1))[0]

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Copies of the workers' arrays."""
        return self._batch.economy.snapshot(self._replica)

    def render(self) -> Any:
        return self._batch.render(self._replica, self.render_mode) if self.render_mode else None

    def state_dict(self) -> dict[str, Any]:
        """The whole state, random stream included, as arrays that `np.savez` can store."""
        return self._batch.state_dict(self._replica)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the state of an env that had the same keywords."""
        self._batch.load_state_dict(state, self._replica)


def check_render_mode(mode: str | None) -> str | None:
    return mode and checks.one_of("render_mode", mode, RENDER_MODES)

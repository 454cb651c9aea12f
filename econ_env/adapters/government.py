"""The planner's side of any economy: its clock, its cap, its rates and what it observes."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from curricula import Curriculum, Gate, checks
from curricula.masks import is_open, widen
from econ_env.core.jit import kernel, record
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import SUMMARY_HIGH
from econ_env.economy import EconomyConfig, Flags

CLOCK = record(
    [
        ("period", "i8"),  # within the episode
        ("n_played", "i8"),  # periods, over all episodes
        ("cap", "f8"),
        ("limit", "f8"),  # the largest open magnitude: the cap, or the last grid rate within it
        ("override", "f8"),  # from set_tax_cap, or _NO_OVERRIDE
        ("n_clipped", "i8"),
    ]
)
_NO_OVERRIDE = -1.0
_BOX_ROUNDING, _CAP_ROUNDING = 1e-4, 1e-6
_ACCEPTED, _OUT_OF_RANGE, _MASKED = range(3)


class Government:
    """Turns a batch of actions into rates that obey the annealed cap."""

    def __init__(
        self, config: EconomyConfig, n_envs: int, continuous: bool, summary_names: Sequence[str]
    ) -> None:
        self.config, self.continuous = config, continuous
        self.clock = np.zeros(n_envs, CLOCK)
        self.clock["override"] = _NO_OVERRIDE
        self.rates = np.zeros((n_envs, config.n_brackets))
        self.observation_names = (
            "tax_cap",
            *(f"rate_{k}" for k in range(config.n_brackets)),
            *summary_names,
            *(["time_left"] if config.time_feature else []),
        )
        self._grid = config.rate_grid
        self._magnitudes = np.unique(np.abs(self._grid)).tolist()
        self._actions = np.zeros_like(self.rates)
        self._n_periods, self._strict = config.n_periods, config.strict_mask
        # A schedule is read at each replica's own count of periods. A gate watches them all.
        gated = isinstance(schedule := config.tax_annealing_schedule, Gate)
        self.curriculum = Curriculum(
            schedule, n_envs=n_envs if gated else 1, episode_length=config.n_periods
        )
        self.refresh_caps(np.ones(n_envs, bool))

    def action_space(self) -> spaces.Space:
        """Its `neutral` attribute is the action that sets no tax."""
        config = self.config
        untaxed: Any = np.abs(self._grid).argmin()
        space: Any = spaces.MultiDiscrete([len(self._grid)] * config.n_brackets)
        if self.continuous:
            space, untaxed = spaces.Box(-1, 1, space.shape), 2 * untaxed / (len(self._grid) - 1) - 1
        elif config.one_rate:
            space = spaces.Discrete(len(self._grid))
        space.neutral = np.full(space.shape, untaxed, space.dtype)
        return space

    def observation_space(self) -> spaces.Box:
        config, rates = self.config, slice(1, 1 + self.config.n_brackets)
        low = np.zeros(len(self.observation_names), np.float32)
        high = np.full_like(low, SUMMARY_HIGH)
        low[rates], high[rates], high[0] = config.rate_min, config.rate_max, config.largest_rate
        if config.time_feature:
            high[-1] = 1
        return spaces.Box(low, high)

    def observe(self, summary: NDArray[np.float32]) -> NDArray[np.float32]:
        """A new array of observations, around the economy's summary."""
        out = np.empty((len(summary), len(self.observation_names)), np.float32)
        _observe(self.clock, self.rates, summary, self._n_periods, out)
        return out

    def masks(self, replicas: slice = slice(None)) -> Flags:
        """The open grid rates, flat and bracket by bracket, for each replica."""
        is_within = is_open(self._grid, self.clock["limit"][replicas, None])
        return np.tile(is_within, self.config.n_brackets)

    def start_episodes(self, which: Flags) -> None:
        _start_episodes(self.clock, self.rates, which)
        if self.curriculum.is_gated:
            self.curriculum.end_episodes(which)
        self.refresh_caps(which)

    def enact(self, actions: ArrayLike, which: Flags, shape: tuple[int, ...]) -> None:
        """Set the rates from actions of this shape, or raise and change nothing."""
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.empty(0)
        if self.config.one_rate and array.shape == shape[:-1]:
            array = array[..., None]
        if array.shape != shape or array.dtype.kind not in "iuf":
            shape = shape[: len(shape) - self.config.one_rate]
            raise ValueError(f"the action must be numbers of shape {shape}, got {actions!r:.200}")
        self._actions[...] = array
        arguments = self._actions, self._grid, self.continuous, self._strict
        status = _enact(*arguments, self.clock, self.rates, which)
        if status == _OUT_OF_RANGE:
            raise ValueError(f"the action must lie in {self.action_space()}, got {array}")
        if status == _MASKED:
            raise ValueError(
                f"strict_mask: action {array} asks for a rate beyond the tax cap of "
                f"{self.clock['cap'][which].min():g}; choose from action_masks()"
            )

    def decree(self, rates: ArrayLike) -> None:
        """Set every replica's rates directly, off the grid and without a cap, as baselines do."""
        self.rates[...] = self.config.check_rates(rates)
        self.clock["n_clipped"] = 0

    def end_period(self, which: Flags) -> None:
        _end_period(self.clock, which)

    def completions(self) -> NDArray[np.int64]:
        return self.clock["n_played"] // self._n_periods

    def is_opening(self, replica: int) -> bool:
        """Whether the env's own curriculum sets this replica's cap, and may still change it."""
        period, n_played, _, _, override, _ = self.clock.item(replica)
        return override == _NO_OVERRIDE and self.curriculum.opening_at(n_played - period)

    def set_completions(
        self, completions: int, replicas: Any = slice(None), now: bool = True
    ) -> None:
        count = checks.integer("completions", completions, high=10**12)
        self.clock["n_played"][replicas] = count * self._n_periods
        if now:
            self._refresh_unplayed(replicas)

    def set_tax_cap(self, cap: float | None, replicas: Any = slice(None), now: bool = True) -> None:
        if cap is not None:
            cap = checks.number("tax cap", cap, 0, self.config.largest_rate)
        self.clock["override"][replicas] = _NO_OVERRIDE if cap is None else cap
        if now:
            self._refresh_unplayed(replicas)

    def refresh_caps(self, which: Flags) -> None:
        """Read the schedule, or the override, for these replicas."""
        clock = self.clock
        n_played, overrides = clock["n_played"][which].tolist(), clock["override"][which].tolist()
        if len(set(n_played)) == len(set(overrides)) == 1:  # the usual case: one answer for all
            del n_played[1:], overrides[1:]
        caps = list(map(self._cap_at, n_played, overrides))
        clock["cap"][which] = [cap for cap, _ in caps]
        clock["limit"][which] = [limit for _, limit in caps]

    def _refresh_unplayed(self, replicas: Any) -> None:
        which = np.zeros(len(self.clock), bool)
        which[replicas] = True
        self.refresh_caps(which & (self.clock["period"] == 0))

    def _cap_at(self, n_played: int, override: float) -> tuple[float, float]:
        cap = override
        if override == _NO_OVERRIDE:
            cap = self.curriculum.cap(self.config.largest_rate, n_played)
        if self.continuous or cap == self.config.largest_rate:
            return cap, cap
        limit = self._magnitudes[bisect.bisect(self._magnitudes, widen(cap)) - 1]
        return max(cap, limit), limit  # a cap that opens a rate by rounding rises to that rate


@kernel
def _wanted_rate(action: float, grid: Floats, continuous: bool) -> float:
    if continuous:
        return min(max(grid[0] + (action + 1) / 2 * (grid[-1] - grid[0]), grid[0]), grid[-1])
    return grid[int(action)]


@kernel
def _enact(
    actions: Floats,
    grid: Floats,
    continuous: bool,
    strict: bool,
    clock: NDArray[Any],
    rates: Floats,
    which: Flags,
) -> int:
    # The range check is here, and not in Python, only because numpy's would double a step's time.
    low, high = (-1 - _BOX_ROUNDING, 1 + _BOX_ROUNDING) if continuous else (0.0, len(grid) - 1.0)
    for b in range(len(actions)):
        for k in range(actions.shape[1] if which[b] else 0):
            action = actions[b, k]
            if not (low <= action <= high and (continuous or action == int(action))):
                return _OUT_OF_RANGE
            beyond = abs(_wanted_rate(action, grid, continuous)) - clock[b].limit
            if strict and beyond > _CAP_ROUNDING:
                return _MASKED
    for b in range(len(actions)):
        if which[b]:
            clock[b].n_clipped, limit = 0, clock[b].limit
            for k in range(actions.shape[1]):
                wanted = _wanted_rate(actions[b, k], grid, continuous)
                clock[b].n_clipped += abs(wanted) - limit > _CAP_ROUNDING
                rates[b, k] = min(max(wanted, -limit), limit) + 0.0  # never -0.0
    return _ACCEPTED


@kernel
def _start_episodes(clock: NDArray[Any], rates: Floats, which: Flags) -> None:
    for b in range(len(clock)):
        if which[b]:
            clock[b].period = clock[b].n_clipped = 0
            for k in range(rates.shape[1]):
                rates[b, k] = 0.0


@kernel
def _end_period(clock: NDArray[Any], which: Flags) -> None:
    for b in range(len(clock)):
        clock[b].period += which[b]
        clock[b].n_played += which[b]


@kernel
def _observe(
    clock: NDArray[Any],
    rates: Floats,
    summary: NDArray[np.float32],
    n_periods: int,
    out: NDArray[np.float32],
) -> None:
    n_brackets = rates.shape[1]
    for b in range(len(out)):
        out[b, -1] = 1 - clock[b].period / n_periods  # the summary overwrites it if unwanted
        out[b, 0] = clock[b].cap
        for k in range(n_brackets):
            out[b, 1 + k] = rates[b, k]
        for j in range(summary.shape[1]):
            out[b, 1 + n_brackets + j] = summary[b, j]

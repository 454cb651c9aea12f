"""The planner's side of any economy: its clock, its cap, its rates and what it observes."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from curricula import Curriculum, Gate, checks
from curricula.masks import is_open, widen
from econ_env.base.economy import Economy, Flags
from econ_env.base.instruments import Instrument
from econ_env.core.bound import Bound
from econ_env.core.jit import inlined, kernel, record
from econ_env.economics.brackets import Floats

CLOCK = record(
    [
        ("period", "i8"),  # within the episode
        ("n_played", "i8"),  # periods, over all episodes
        ("cap", "f8"),
        ("limit", "f8"),  # the largest open magnitude: the cap, or the last grid rate within it
        ("override", "f8"),  # from set_tax_cap, or _NO_OVERRIDE
        ("n_clipped", "i8"),
        ("excess", "f8"),  # how far the action was beyond the cap: a mean over instruments, 0 to 1
    ]
)
_NO_OVERRIDE = -1.0
_BOX_ROUNDING, _CAP_ROUNDING = 1e-4, 1e-6
_ACCEPTED, _OUT_OF_RANGE, _MASKED = range(3)
_N_LEVELS, _SCALE, _FIRST = range(3)  # the columns of `_table_of`


class Government:
    """Turns a batch of actions into rates that obey the annealed cap."""

    def __init__(self, economy: Economy, continuous: bool) -> None:
        config, n_envs, instruments = economy.config, economy.n_envs, economy.config.instruments
        self.config, self.continuous = config, continuous
        self.clock = np.zeros(n_envs, CLOCK)
        self.clock["override"] = _NO_OVERRIDE
        self.rates = np.zeros((n_envs, len(instruments)))
        self.instrument_names = tuple(each.name for each in instruments)
        self.observation_names = (
            "tax_cap",
            *self.instrument_names,
            *economy.summary_names,
            *(["time_left"] if config.time_feature else []),
        )
        self._summary_range = economy.summary_range
        self._grids = _table_of(instruments, config.largest_rate)
        self._levels = np.hstack(config.cap_grids)
        self._magnitudes = np.unique(np.abs(self._levels)).tolist()
        self._actions = np.zeros_like(self.rates)
        self._n_periods, self._largest = config.n_periods, config.largest_rate
        self._summary = economy.summary
        self._seen = np.zeros((n_envs, len(self.observation_names)), np.float32)
        own = self.clock, self.rates
        rules = self._grids, continuous, config.strict_mask, float(self._largest)
        self._enact = Bound(_enact, self._actions, *rules, *own)
        self._start_episodes = Bound(_start_episodes, *own)
        self._end_period = Bound(_end_period, self.clock)
        self._observe = Bound(_observe, *own, self._summary, config.n_periods, self._seen)
        # A schedule is read at each replica's own count of periods. A gate watches them all.
        gated = isinstance(schedule := config.tax_annealing_schedule, Gate)
        self.curriculum = Curriculum(
            schedule, n_envs=n_envs if gated else 1, episode_length=config.n_periods
        )
        self._fixed_cap = self.curriculum.cap(self._largest) if schedule is None else None
        self.refresh_caps(np.ones(n_envs, bool))

    def action_space(self) -> spaces.Space:
        """The planner's actions. The space's `neutral` attribute is the one that sets no tax."""
        n_levels = self._grids[:, _N_LEVELS].astype(int)
        untaxed: Any = np.abs(self._grids[:, _FIRST:]).argmin(axis=1)
        space: Any = spaces.MultiDiscrete(n_levels)
        if self.continuous:
            space, untaxed = spaces.Box(-1, 1, space.shape), 2 * untaxed / (n_levels - 1) - 1
        elif self.config.one_rate:
            space = spaces.Discrete(n_levels.item())
        space.neutral = untaxed.astype(space.dtype).reshape(space.shape)
        return space

    def observation_space(self) -> spaces.Box:
        config, n_rates = self.config, self.rates.shape[1]
        bounds = np.zeros((2, len(self.observation_names)), np.float32)
        bounds[1, 0], bounds[1, -1] = config.largest_rate, 1  # the cap and the time left
        bounds[:, 1 : 1 + n_rates] = config.ranges
        summary = bounds[:, 1 + n_rates : bounds.shape[1] - config.time_feature]
        summary[0], summary[1] = self._summary_range
        return spaces.Box(*bounds)

    def observe(self, summary: NDArray[np.float32]) -> NDArray[np.float32]:
        """The observations around the economy's summary, until the next call overwrites them."""
        if summary is not self._summary:  # most economies fill theirs in place
            self._summary[...] = summary
        self._observe.call()
        return self._seen

    def masks(self, replicas: slice = slice(None)) -> Flags:
        """The open grid rates, flat and instrument by instrument, for each replica."""
        return is_open(self._levels, self.clock["limit"][replicas, None])

    def rates_in_force(self) -> Flags:
        """Masks that open one grid rate for each instrument: the nearest to its present rate."""
        masks = np.zeros((len(self.rates), len(self._levels)), bool)
        _open_nearest(self._grids, self.rates, masks)
        return masks

    def start_episodes(self, which: Flags) -> None:
        self._start_episodes.call(which)
        if self.curriculum.is_gated:
            self.curriculum.end_episodes(which)
        self.refresh_caps(which)

    def enact(self, actions: ArrayLike, which: Flags, shape: tuple[int, ...]) -> None:
        """Set the rates from actions of this shape, or raise and change nothing."""
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.empty(0)
        if not (fits := array.shape == shape) and self.config.one_rate:
            fits, array = array.shape == shape[:-1], array[..., None]
        if not fits or array.dtype.kind not in "iuf":
            shape = shape[: len(shape) - self.config.one_rate]
            raise ValueError(f"the action must be numbers of shape {shape}, got {actions!r:.200}")
        self._actions[...] = array
        status = self._enact.call(which)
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
        self.clock["n_clipped"] = self.clock["excess"] = 0

    def end_period(self, which: Flags) -> None:
        self._end_period.call(which)

    def completions(self) -> NDArray[np.int64]:
        return self.clock["n_played"] // self._n_periods

    def is_opening(self, replica: int) -> bool:
        """Whether the env's own curriculum sets this replica's cap, and may still change it."""
        period, n_played, _, _, override, *_ = self.clock.item(replica)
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
        if len(clock) == 1 and which[0]:  # a single env, whose reset the rest would slow by a sixth
            _, n_played, old_cap, old_limit, override, _, _ = clock.item(0)
            if (new := self._cap_at(n_played, override)) != (old_cap, old_limit):
                clock["cap"][0], clock["limit"][0] = new
            return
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
            cap = self._fixed_cap or self.curriculum.cap(self._largest, n_played)
        if self.continuous or cap == self._largest:
            return cap, cap
        limit = self._magnitudes[bisect.bisect(self._magnitudes, widen(cap)) - 1]
        return max(cap, limit), limit  # a cap that opens a rate by rounding rises to that rate


def _table_of(instruments: Sequence[Instrument], largest_rate: float) -> Floats:
    """A row for each instrument: its number of levels, its units per unit of cap, and its grid."""
    grids = [each.grid for each in instruments]
    table = np.full((len(grids), _FIRST + max(map(len, grids))), np.inf)
    for row, instrument, grid in zip(table, instruments, grids, strict=True):
        row[: _FIRST + len(grid)] = len(grid), instrument.magnitude / largest_rate, *grid
    return table


@inlined
def _wanted_rate(action: float, grids: Floats, k: int, continuous: bool) -> float:
    if continuous:
        low, high = grids[k, _FIRST], grids[k, _FIRST + int(grids[k, _N_LEVELS]) - 1]
        return min(max(low + (action + 1) / 2 * (high - low), low), high)
    return grids[k, _FIRST + int(action)]


@inlined
def _is_beyond(rate: float, grids: Floats, k: int, limit: float) -> bool:
    return abs(rate) > (limit + _CAP_ROUNDING) * grids[k, _SCALE]


@kernel
def _enact(
    actions: Floats,
    grids: Floats,
    continuous: bool,
    strict: bool,
    largest_rate: float,
    clock: NDArray[Any],
    rates: Floats,
    which: Flags,
) -> int:
    # The range check is here, and not in Python, only because numpy's would double a step's time.
    for b in range(len(actions)):
        for k in range(actions.shape[1] if which[b] else 0):
            action = actions[b, k]
            is_level = 0 <= action < grids[k, _N_LEVELS] and action == int(action)
            if not (abs(action) <= 1 + _BOX_ROUNDING if continuous else is_level):
                return _OUT_OF_RANGE
            wanted = _wanted_rate(action, grids, k, continuous)
            if strict and _is_beyond(wanted, grids, k, clock[b].limit):
                return _MASKED
    for b in range(len(actions)):
        if which[b]:
            clock[b].n_clipped, clock[b].excess, limit = 0, 0.0, clock[b].limit
            for k in range(actions.shape[1]):
                action = actions[b, k]
                rate = _wanted_rate(action, grids, k, continuous)
                if _is_beyond(rate, grids, k, limit):
                    clock[b].n_clipped += 1
                    excess = (abs(rate) / grids[k, _SCALE] - clock[b].cap) / largest_rate
                    clock[b].excess += excess / actions.shape[1]
                if continuous:
                    rate = min(max(rate, -limit * grids[k, _SCALE]), limit * grids[k, _SCALE])
                while abs(rate) > limit * grids[k, _SCALE] * (
                    1 + 1e-12
                ):  # along the grid, toward 0
                    action += -1 if rate > 0 else 1
                    rate = _wanted_rate(action, grids, k, continuous)
                rates[b, k] = rate + 0.0  # never -0.0
    return _ACCEPTED


@kernel
def _open_nearest(grids: Floats, rates: Floats, masks: Flags) -> None:
    for b in range(len(rates)):
        start = 0
        for k in range(rates.shape[1]):
            grid, level = grids[k, _FIRST : _FIRST + int(grids[k, _N_LEVELS])], 0
            while level + 1 < len(grid) and grid[level] + grid[level + 1] < 2 * rates[b, k]:
                level += 1
            masks[b, start + level] = True
            start += len(grid)


@kernel
def _start_episodes(clock: NDArray[Any], rates: Floats, which: Flags) -> None:
    for b in range(len(clock)):
        if which[b]:
            clock[b].period, clock[b].n_clipped, clock[b].excess = 0, 0, 0.0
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
    n_rates = rates.shape[1]
    for b in range(len(out)):
        out[b, -1] = 1 - clock[b].period / n_periods  # the summary overwrites it if unwanted
        out[b, 0] = clock[b].cap
        for k in range(n_rates):
            out[b, 1 + k] = rates[b, k]
        for j in range(summary.shape[1]):
            out[b, 1 + n_rates + j] = summary[b, j]

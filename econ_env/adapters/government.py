"""The planner's side of any economy: its clock, its rates and what it observes."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from curricula import checks
from econ_env.adapters.mask import ALL, Mask, Records, Replicas, is_closed, set_open_rates
from econ_env.adapters.rate_table import FIRST_LEVEL, N_LEVELS, table_of, wanted_rate
from econ_env.base.economy import Economy, Flags
from econ_env.core.bound import Bound
from econ_env.core.jit import kernel, record
from econ_env.economics.brackets import Floats

CLOCK = record(
    [
        ("period", "i8"),  # within the episode
        ("n_played", "i8"),  # periods, over all episodes
    ]
)
_BOX_ROUNDING = 1e-4
_ACCEPTED, _OUT_OF_RANGE, _MASKED = range(3)


class Government:
    """Turns a batch of actions into rates that obey its `mask`."""

    def __init__(
        self, economy: Economy, continuous: bool, measure_usual_gain: Callable[[], float]
    ) -> None:
        config, n_envs, instruments = economy.config, economy.n_envs, economy.config.instruments
        self.config, self.continuous = config, continuous
        self.clock = np.zeros(n_envs, CLOCK)
        self.mask = Mask(config, self.clock, continuous, measure_usual_gain)
        self.rates = np.zeros((n_envs, len(instruments)))
        self.rates_from: Literal["actions", "decree"] | None = None  # None until a planner acts
        self.instrument_names = tuple(each.name for each in instruments)
        self.observation_names = (
            "tax_cap",
            *self.instrument_names,
            *economy.summary_names,
            *(["time_left"] if config.time_feature else []),
        )
        self._summary_range = economy.summary_range
        self._table = table_of(instruments, config.largest_rate)
        self._n_levels = self._table[:, N_LEVELS].astype(int)
        self._actions = np.zeros_like(self.rates)
        self._summary = economy.summary
        self._seen = np.zeros((n_envs, len(self.observation_names)), np.float32)
        rules = self._table, continuous, config.strict_mask, float(config.largest_rate)
        own = self.clock, self.mask.state, self.rates
        self._enact = Bound(_enact, self._actions, *rules, self.mask.state, self.rates)
        self._start_episodes = Bound(_start_episodes, *own)
        self._end_period = Bound(_end_period, self.clock)
        self._observe = Bound(_observe, *own, self._summary, config.n_periods, self._seen)

    def action_space(self) -> spaces.Space:
        """The planner's actions. The space's `neutral` attribute is the one that sets no tax."""
        untaxed = np.abs(self._table[:, FIRST_LEVEL:]).argmin(axis=1)
        space: spaces.Space
        if self.continuous:
            space = spaces.Box(-1, 1, self._n_levels.shape)
            untaxed = 2 * untaxed / (self._n_levels - 1) - 1
        elif self.config.one_rate:
            space = spaces.Discrete(self._n_levels.item())
        else:
            space = spaces.MultiDiscrete(self._n_levels)
        vars(space)["neutral"] = untaxed.astype(space.dtype).reshape(space.shape)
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

    def rates_in_force(self) -> Flags:
        """Masks that open one grid rate for each instrument: the nearest to its present rate."""
        masks = np.zeros((len(self.rates), self._n_levels.sum()), bool)
        _open_nearest(self._table, self.rates, masks)
        return masks

    def start_episodes(self, which: Flags) -> None:
        self._start_episodes.call(which)
        self.mask.start_episodes(which)

    def enact(self, actions: ArrayLike, which: Flags, shape: tuple[int, ...]) -> None:
        """Set the rates from actions of this shape, or raise and change nothing."""
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.empty(0)
        fits = array.shape == shape
        if not fits and self.config.one_rate:  # a single rate needs no axis of its own
            shape = shape[:-1]
            fits = array.shape == shape
            array = array[..., None]
        if not fits or array.dtype.kind not in "iuf":
            raise ValueError(f"the action must be numbers of shape {shape}, got {actions!r:.200}")
        self._actions[...] = array
        status = self._enact.call(which)
        if status == _OUT_OF_RANGE:
            raise ValueError(f"the action must lie in {self.action_space()}, got {array}")
        if status == _MASKED:
            raise ValueError(
                f"strict_mask: action {array} asks for a rate beyond the tax cap of "
                f"{self.mask.state['cap'][which].min():g}; choose from action_masks()"
            )
        self.rates_from = "actions"

    def decree(self, rates: ArrayLike) -> None:
        """Set every replica's rates directly, off the grid and without a cap, as baselines do."""
        self.rates[...] = self.config.check_rates(rates)
        self.rates_from = "decree"
        self.mask.forget_last_actions()

    def end_period(self, which: Flags) -> None:
        self._end_period.call(which)

    def completions(self) -> NDArray[np.int64]:
        return self.clock["n_played"] // self.config.n_periods

    def set_completions(self, completions: int, replicas: Replicas = ALL, now: bool = True) -> None:
        count = checks.integer("completions", completions, high=10**12)
        self.clock["n_played"][replicas] = count * self.config.n_periods
        if now:
            self.mask.refresh_unplayed(replicas)


@kernel
def _enact(
    actions: Floats,
    table: Floats,
    continuous: bool,
    strict: bool,
    largest_rate: float,
    mask: Records,
    rates: Floats,
    which: Flags,
) -> int:
    # The range check is here, and not in Python, only because numpy's would double a step's time.
    for b in range(len(actions)):
        for k in range(actions.shape[1] if which[b] else 0):
            action = actions[b, k]
            is_level = 0 <= action < table[k, N_LEVELS] and action == int(action)
            if not (abs(action) <= 1 + _BOX_ROUNDING if continuous else is_level):
                return _OUT_OF_RANGE
            wanted = wanted_rate(action, table, k, continuous)
            if strict and is_closed(wanted, table, k, mask[b].limit):
                return _MASKED
    for b in range(len(actions)):
        if which[b]:
            set_open_rates(actions, table, continuous, largest_rate, mask, rates, b)
    return _ACCEPTED


@kernel
def _open_nearest(table: Floats, rates: Floats, masks: Flags) -> None:
    for b in range(len(rates)):
        start = 0
        for k in range(rates.shape[1]):
            grid, level = table[k, FIRST_LEVEL : FIRST_LEVEL + int(table[k, N_LEVELS])], 0
            while level + 1 < len(grid) and grid[level] + grid[level + 1] < 2 * rates[b, k]:
                level += 1
            masks[b, start + level] = True
            start += len(grid)


@kernel
def _start_episodes(clock: Records, mask: Records, rates: Floats, which: Flags) -> None:
    for b in range(len(clock)):
        if which[b]:
            clock[b].period = 0
            mask[b].n_clipped = 0
            mask[b].excess = 0.0
            for k in range(rates.shape[1]):
                rates[b, k] = 0.0


@kernel
def _end_period(clock: Records, which: Flags) -> None:
    for b in range(len(clock)):
        clock[b].period += which[b]
        clock[b].n_played += which[b]


@kernel
def _observe(
    clock: Records,
    mask: Records,
    rates: Floats,
    summary: NDArray[np.float32],
    n_periods: int,
    out: NDArray[np.float32],
) -> None:
    n_rates = rates.shape[1]
    for b in range(len(out)):
        out[b, -1] = 1 - clock[b].period / n_periods  # the summary overwrites it if unwanted
        out[b, 0] = mask[b].cap
        for k in range(n_rates):
            out[b, 1 + k] = rates[b, k]
        for j in range(summary.shape[1]):
            out[b, 1 + n_rates + j] = summary[b, j]

"""The tax mask: each replica's cap, what becomes of an action beyond it, and what that costs.

The cap in force lives here and nowhere else. It is read at the start of each episode, from the
override that `set_tax_cap` gave or else from the env's own curriculum.
"""

import bisect
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from curricula import Curriculum, Teacher, checks
from curricula.masks import Amount, closed_action_cost, is_open, widen
from econ_env.adapters.rate_table import SCALE, wanted_rate
from econ_env.base.config import EconomyConfig
from econ_env.base.economy import Flags
from econ_env.core.jit import inlined, record
from econ_env.economics.brackets import Floats

STATE = record(
    [
        ("cap", "f8"),
        ("limit", "f8"),  # the largest open magnitude: the cap, or the last grid rate within it
        ("override", "f8"),  # from set_tax_cap, or _NO_OVERRIDE
        ("n_clipped", "i8"),  # the last action's rates that were closed
        ("excess", "f8"),  # how far it was beyond the cap: a mean over instruments, from 0 to 1
    ]
)
Records = NDArray[np.record]
Replicas = int | slice
ALL = slice(None)

_NO_OVERRIDE = -1.0
_CAP_ROUNDING = 1e-6


class Mask:
    """The caps of a batch. `clock` is its government's, on which a schedule is read."""

    def __init__(
        self,
        config: EconomyConfig,
        clock: Records,
        continuous: bool,
        measure_usual_gain: Callable[[], float],
    ) -> None:
        self.state = np.zeros(len(clock), STATE)
        self.state["override"] = _NO_OVERRIDE
        self.penalty_scale: float = config.mask_penalty
        self._ceiling = self._largest = config.largest_rate
        self._clock, self._continuous = clock, continuous
        self._measure_usual_gain = measure_usual_gain
        self._levels = np.hstack(config.cap_grids)
        self._magnitudes = np.unique(np.abs(self._levels)).tolist()
        # A schedule is read at each replica's own count of periods. A teacher watches them all.
        schedule = config.tax_annealing_schedule
        n_watched = len(clock) if isinstance(schedule, Teacher) else 1
        self.curriculum = Curriculum(schedule, n_envs=n_watched, episode_length=config.n_periods)
        self._is_annealed = schedule is not None
        self._read_caps(np.ones(len(clock), bool))

    @cached_property
    def usual_gain(self) -> float:
        """The size of one period's reward, which is the unit of the penalty."""
        return self._measure_usual_gain()

    def charge(self, gain: Amount, excess: Amount, cap: Amount) -> tuple[Amount, Amount]:
        """Turn a period's gain into a learner's reward. Returns that, and the penalty in it."""
        price = self.penalty_scale * self.usual_gain if self.penalty_scale else 0.0
        penalty = price * closed_action_cost(excess, cap / self._largest, self._continuous)
        return gain - penalty, penalty

    def charge_all(self, gains: Floats) -> tuple[Floats, Floats]:
        """`charge` each replica for its last action. Both results are new arrays."""
        excess = self.state["excess"]
        if not excess.any():  # which spares measuring the usual gain
            return gains.copy(), np.zeros(len(gains))
        return self.charge(gains, excess, self.state["cap"])

    def forget_last_actions(self) -> None:
        self.state["n_clipped"] = self.state["excess"] = 0

    def open_rates(self, replicas: slice = ALL) -> Flags:
        """The open grid rates, flat and instrument by instrument, for each replica."""
        return is_open(self._levels, self.state["limit"][replicas, None])

    def is_opening(self, replica: int) -> bool:
        """Whether the env's own curriculum sets this replica's cap, and may still change it."""
        if self.state["override"][replica] != _NO_OVERRIDE:
            return False
        clock = self._clock[replica]
        return self.curriculum.opening_at(int(clock["n_played"] - clock["period"]))

    def set_tax_cap(self, cap: float | None, replicas: Replicas = ALL, now: bool = True) -> None:
        """Override the curriculum until given None: from the next reset, or `now` if unplayed."""
        if cap is not None:
            cap = checks.number("tax cap", cap, 0, self._largest)
        self.state["override"][replicas] = _NO_OVERRIDE if cap is None else cap
        if now:
            self.refresh_unplayed(replicas)

    def limit_to(self, cap: float | None) -> None:
        """Let the env's own curriculum open the mask only as far as this cap, if there is one."""
        if cap is not None:
            self._ceiling = min(checks.number("tax_cap", cap, low=0), self._largest)
            self.refresh_unplayed()

    def refresh_unplayed(self, replicas: Replicas = ALL) -> None:
        """Read the cap again for those of these replicas whose episode has had no step."""
        which = np.zeros(len(self.state), bool)
        which[replicas] = True
        self._read_caps(which & (self._clock["period"] == 0))

    def start_episodes(self, which: Flags) -> None:
        if self.curriculum.is_taught:
            self.curriculum.end_episodes(which)
        self._read_caps(which)

    def _read_caps(self, which: Flags) -> None:
        state, n_played = self.state, self._clock["n_played"]
        if len(state) == 1 and which[0]:  # a single env, whose reset the rest would slow by a sixth
            cap, limit = self._cap_and_limit(n_played.item(), state["override"].item())
            state["cap"], state["limit"] = cap, limit
            return
        counts, overrides = n_played[which].tolist(), state["override"][which].tolist()
        if len(set(counts)) == len(set(overrides)) == 1:  # the usual case: one answer for all
            del counts[1:], overrides[1:]
        answers = list(map(self._cap_and_limit, counts, overrides))
        state["cap"][which] = [cap for cap, _ in answers]
        state["limit"][which] = [limit for _, limit in answers]

    def _cap_and_limit(self, n_played: int, override: float) -> tuple[float, float]:
        if override != _NO_OVERRIDE:
            cap = override
        elif self._is_annealed:
            cap = min(self.curriculum.cap(self._largest, n_played), self._ceiling)
        else:
            cap = self._ceiling
        if self._continuous or cap == self._largest:
            return cap, cap
        limit = self._magnitudes[bisect.bisect(self._magnitudes, widen(cap)) - 1]
        return max(cap, limit), limit  # a cap that opens a rate by rounding rises to that rate


@inlined
def is_closed(rate: float, table: Floats, k: int, limit: float) -> bool:
    """Whether instrument k's rate is beyond the limit."""
    return abs(rate) > (limit + _CAP_ROUNDING) * table[k, SCALE]


@inlined
def set_open_rates(
    actions: Floats,
    table: Floats,
    continuous: bool,
    largest_rate: float,
    state: Records,
    rates: Floats,
    b: int,
) -> None:
    """Give replica b the open rates nearest to its action, and note how far beyond it asked."""
    n_rates = actions.shape[1]
    state[b].n_clipped = 0
    state[b].excess = 0.0
    for k in range(n_rates):
        action = actions[b, k]
        rate = wanted_rate(action, table, k, continuous)
        if is_closed(rate, table, k, state[b].limit):
            state[b].n_clipped += 1
            excess = (abs(rate) / table[k, SCALE] - state[b].cap) / largest_rate
            state[b].excess += excess / n_rates
        largest_open = state[b].limit * table[k, SCALE]
        if continuous:
            rate = min(max(rate, -largest_open), largest_open)
        while abs(rate) > largest_open * (1 + 1e-12):  # along the grid, toward 0
            action += -1 if rate > 0 else 1
            rate = wanted_rate(action, table, k, continuous)
        rates[b, k] = rate + 0.0  # never -0.0

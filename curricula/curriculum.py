"""How far a mask is open. Envs, wrappers, callbacks, trainers and stoppers all ask this."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from curricula.clocks import UNITS, Clock
from curricula.gates import Gate, GateKeeper
from curricula.schedules import Constant, Schedule, ScheduleLike, as_schedule, from_settings

ScheduleOrGateLike: TypeAlias = ScheduleLike | Gate

FORMAT_VERSION = 1
_MOSTLY_CLOSED = 0.25


def as_schedule_or_gate(spec: ScheduleOrGateLike) -> Schedule | Gate:
    """Build what opens a mask: a gate, or a schedule whose values are shares."""
    if isinstance(spec, Gate):
        return spec
    if isinstance(spec, Mapping) and spec.get("kind") == Gate.kind:
        return from_settings(Gate, {k: v for k, v in spec.items() if k not in ("kind", "clock")})
    schedule = as_schedule(spec)
    low, high = schedule.bounds
    if low < 0 or high > 1:
        raise ValueError(f"a mask's schedule must stay from 0 to 1, got {low:g} to {high:g}")
    return schedule


def clock_of(schedule: Schedule | Gate | None, clock: str = "episodes") -> str | None:
    """What a mask is opened by: the unit that its schedule reads, or "gated"."""
    if isinstance(schedule, Schedule):
        return schedule.clock or clock
    return schedule.kind if schedule else None


class Curriculum:
    """A schedule or a gate, with its clock and the share of the mask that it has opened.

    Tell it of each `step` of the `n_envs` replicas, and call `end_episodes` when episodes finish:
    `share` changes only then. With no `schedule` it is fully open. A schedule is read on the clock
    that it names, or else on `clock`. That is a `Clock` of the other arguments, except that
    episodes are counted when they have no `episode_length`. A gate reads no clock.
    """

    def __init__(
        self,
        schedule: ScheduleOrGateLike | None = None,
        clock: str = "episodes",
        *,
        n_envs: int = 1,
        episode_length: int | None = None,
        budget: int | None = None,
        start: int = 0,
    ) -> None:
        self.schedule = Constant(1) if schedule is None else as_schedule_or_gate(schedule)
        self.n_envs = checks.integer("n_envs", n_envs, low=1)
        self.steps = self.episodes = self._steps_at_change = 0  # summed over replicas
        self._playing = np.zeros(self.n_envs, bool)
        self._keeper: GateKeeper | None = None
        self.clock: Clock | None = None
        if isinstance(self.schedule, Gate):
            self._keeper = GateKeeper(self.schedule, self.n_envs)
        elif (unit := self.schedule.clock or clock) != "episodes" or episode_length:
            self.clock = Clock(unit, n_envs, episode_length, budget, start)
        checks.one_of("clock", clock, UNITS)

    @property
    def is_gated(self) -> bool:
        return self._keeper is not None

    @property
    def share(self) -> float:
        """The open share of the largest action, from 0 to 1."""
        return self.share_at(self._steps_at_change)

    @property
    def opening(self) -> bool:
        """Whether the share may still change."""
        return self.opening_at(self._steps_at_change)

    def share_at(self, steps: int) -> float:
        """The share for an episode that starts after `steps`. A gate only knows its present one."""
        if isinstance(self.schedule, Schedule):
            return self.schedule(self._reading(steps))
        assert self._keeper is not None
        return self._keeper.share

    def opening_at(self, steps: int) -> bool:
        if isinstance(self.schedule, Schedule):
            return self._reading(steps) < self.schedule.settles_at
        return self.share_at(steps) < 1

    def cap(self, largest: float, steps: int | None = None) -> float:
        """The open share of `largest`, without the error that would close a value equal to it."""
        share = self.share if steps is None else self.share_at(steps)
        return min(round(share * largest, 12), largest)

    def step(
        self, rewards: ArrayLike = 0.0, info: Mapping[str, Any] | None = None, which: Any = True
    ) -> None:
        """Count a step of the replicas flagged by `which`. Each value has one entry a replica."""
        stepped = np.broadcast_to(which, self.n_envs)
        if self._keeper:
            self._keeper.note_step(np.broadcast_to(rewards, self.n_envs), info or {}, stepped)
        self.steps += int(np.count_nonzero(stepped))
        self._playing |= stepped

    def end_episodes(self, which: Any = True) -> None:
        """Count an episode for each of these replicas, unless it has had no step."""
        ended = self._playing & which
        self.episodes += int(np.count_nonzero(ended))
        self._playing ^= ended
        self._steps_at_change = self.steps
        if self._keeper and ended.any():
            self._keeper.end_episodes(ended)

    def complaint(self) -> str | None:
        """What to tell the user when training ends, if a gate is still mostly closed."""
        if not (self.is_gated and self.steps and self.share < _MOSTLY_CLOSED):
            return None
        return (
            f"the gate is still mostly closed, at {self.share:.0%}, so the policy has never played "
            "larger actions. It waits while its metric is still moving, or is far below its best: "
            "train for longer, or raise its tolerance or its step"
        )

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, as plain data."""
        counts = {"steps": self.steps, "episodes": self.episodes}
        within = {"steps_at_change": self._steps_at_change, "playing": self._playing.tolist()}
        gate = (
            {f"gate.{k}": v for k, v in self._keeper.state_dict().items()} if self._keeper else {}
        )
        return {"format_version": FORMAT_VERSION, **counts, **within, **gate}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Only "steps" is needed to place a schedule, as at the start of an episode."""
        checks.integer("format_version", state.get("format_version", 1), 1, FORMAT_VERSION)
        steps = checks.integer("steps", state["steps"])
        episodes = checks.integer("episodes", state.get("episodes", 0))
        if self._keeper:
            gate = {k.removeprefix("gate."): v for k, v in state.items() if k.startswith("gate.")}
            if not gate:
                raise ValueError("this state dict holds no gate: it was saved under a schedule")
            self._keeper.load_state_dict(gate)
        self.steps, self.episodes = steps, episodes
        self._steps_at_change = int(state.get("steps_at_change", steps))
        playing = np.asarray(state.get("playing", ()))
        self._playing[...] = playing if playing.shape == self._playing.shape else False

    def _reading(self, steps: int) -> float:
        return self.clock.read(steps) if self.clock else self.episodes // self.n_envs

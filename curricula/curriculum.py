"""How far a mask is open. Envs, wrappers, callbacks, trainers and stoppers all ask this."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from curricula.clocks import UNITS, Clock
from curricula.gates import Gate, teaching_of_format_1
from curricula.schedules import (
    Constant,
    KnownSchedule,
    Schedule,
    ScheduleLike,
    as_schedule,
    from_settings,
    is_code,
)
from curricula.teachers import Teacher, Teaching

ScheduleOrTeacherLike: TypeAlias = ScheduleLike | Teacher

FORMAT_VERSION = 2
_MOSTLY_CLOSED = 0.25


def as_schedule_or_teacher(spec: ScheduleOrTeacherLike) -> Schedule | Teacher:
    """Build what opens a mask: a teacher, or a schedule whose values are shares."""
    if isinstance(spec, Teacher):
        return spec
    if isinstance(spec, Mapping) and spec.get("kind") == Gate.kind:
        settings = {key: value for key, value in spec.items() if key not in ("kind", "clock")}
        return from_settings(Gate, Gate.kind, settings)
    schedule = as_schedule(spec)
    if isinstance(schedule, KnownSchedule):
        low, high = schedule.bounds
        if low < 0 or high > 1:
            raise ValueError(f"a mask's schedule must stay from 0 to 1, got {low:g} to {high:g}")
    return schedule


def clock_of(schedule: Schedule | Teacher | None, clock: str = "episodes") -> str | None:
    """What a mask is opened by: the unit that its schedule reads, or the kind of its teacher."""
    if schedule is None:
        return None
    if isinstance(schedule, Teacher):
        return schedule.kind
    return schedule.clock or clock


def code_name(schedule: Schedule | Teacher) -> str | None:
    """The name of a user's own function or teacher. None for what `to_dict` can store."""
    if isinstance(schedule, Teacher):
        return None if type(schedule) is Gate else type(schedule).__qualname__
    return schedule.name if is_code(schedule) else None


class Timetable(NamedTuple):
    """When a schedule moves, in steps that are summed over replicas."""

    moves_at: int
    settles_at: int


class Curriculum:
    """A schedule or a teacher, with its clock and the share of the mask that it has opened.

    Tell it of each `step` of the replicas, and call `end_episodes` when episodes finish: `share`
    changes only then.

    Args:
        schedule: Anything that `as_schedule` takes, or a teacher. With None, the mask is fully
            open.
        clock: "episodes", "steps" or "progress", for a schedule that names no clock of its own. A
            teacher reads no clock.
        n_envs: The number of replicas.
        episode_length: The steps of an episode. With None, episodes are counted as they end.
        budget: The steps of the whole training. It may be None, except for "progress".
        start: The step until which the clock stands at 0.
    """

    def __init__(
        self,
        schedule: ScheduleOrTeacherLike | None = None,
        clock: str = "episodes",
        *,
        n_envs: int = 1,
        episode_length: int | None = None,
        budget: int | None = None,
        start: int = 0,
    ) -> None:
        self.schedule = Constant(1) if schedule is None else as_schedule_or_teacher(schedule)
        self.n_envs = checks.integer("n_envs", n_envs, low=1)
        self._unit = clock_of(self.schedule, checks.one_of("clock", clock, UNITS))
        self.clock: Clock | None = None
        if self._unit in ("steps", "progress") or (self._unit == "episodes" and episode_length):
            self.clock = Clock(self._unit, n_envs, episode_length, budget, start)
        self.restart()

    def restart(self) -> None:
        """Go back to the first step."""
        self.steps = self.episodes = self._steps_at_change = 0  # summed over replicas
        self._playing = np.zeros(self.n_envs, bool)
        self._teaching: Teaching | None = None
        if isinstance(self.schedule, Teacher):
            self._teaching = Teaching(self.schedule, self.n_envs)

    @property
    def is_taught(self) -> bool:
        """Whether a teacher opens the mask, so that `step` needs rewards and `info`."""
        return self._teaching is not None

    @property
    def share(self) -> float:
        """The open share of the largest action, from 0 to 1."""
        return self.share_at(self._steps_at_change)

    @property
    def opening(self) -> bool:
        """Whether the share may still change."""
        return self.opening_at(self._steps_at_change)

    def share_at(self, steps: int) -> float:
        """Give the open share at another time. A teacher only knows the present one.

        Args:
            steps: The steps before an episode starts, summed over replicas.

        Returns:
            That episode's share, from 0 to 1.
        """
        if self._teaching:
            return self._teaching.share
        assert isinstance(self.schedule, Schedule)
        reading = self._reading(steps)
        if not is_code(self.schedule):
            return self.schedule(reading)
        if self._unit == "progress":  # a last rollout runs past the budget
            reading = min(reading, 1.0)
        who = f"the schedule {self.schedule.name}"
        when = f"when its {self._unit} clock read {reading:,.12g}"
        return checks.returned(self.schedule(reading), who, when, high=1)

    def opening_at(self, steps: int) -> bool:
        """Say whether the share may still change. A function's or a teacher's may, below 1.

        Args:
            steps: The steps so far, summed over replicas.

        Returns:
            Whether it may change after those steps.
        """
        if isinstance(self.schedule, KnownSchedule):
            return self._reading(steps) < self.schedule.settles_at
        has_run_out = self._unit == "progress" and self._reading(steps) >= 1
        return not has_run_out and self.share_at(steps) < 1

    def cap(self, largest: float, steps: int | None = None) -> float:
        """Give the largest open value, rounded so that a value equal to it is open.

        Args:
            largest: The cap when the mask is fully open.
            steps: The steps before an episode starts. None is the present.

        Returns:
            The open share of `largest`.
        """
        share = self.share if steps is None else self.share_at(steps)
        return min(round(share * largest, 12), largest)

    def timetable(self, episode_length: int) -> Timetable | None:
        """Say when the share first moves and when it settles.

        Args:
            episode_length: The steps of an episode, in case the curriculum was not given them.

        Returns:
            The steps `moves_at` and `settles_at`, or None if they are not known or it never moves.
        """
        if not (isinstance(self.schedule, KnownSchedule) and self.schedule.settles_at):
            return None
        clock = self.clock or Clock("episodes", self.n_envs, episode_length)
        return Timetable(*map(clock.step_at, (self.schedule.moves_at, self.schedule.settles_at)))

    def step(
        self,
        rewards: ArrayLike = 0.0,
        info: Mapping[str, Any] | None = None,
        which: ArrayLike = True,
    ) -> None:
        """Count one step of the replicas.

        Args:
            rewards: Each replica's reward, or one for all. Only a teacher reads them.
            info: The step's facts, each with one entry for each replica. A teacher gets their
                means. None is no facts.
            which: A flag for each replica, which says whether it took the step. True is all.
        """
        stepped = np.broadcast_to(which, self.n_envs)
        if self._teaching:
            self._teaching.note_step(np.broadcast_to(rewards, self.n_envs), info or {}, stepped)
        self.steps += int(np.count_nonzero(stepped))
        self._playing |= stepped

    def end_episodes(self, which: ArrayLike = True) -> None:
        """Count the episodes that have ended, and let the share change.

        Args:
            which: A flag for each replica, or True for all. An episode with no step does not count.
        """
        ended = np.logical_and(self._playing, which)
        self.episodes += int(np.count_nonzero(ended))
        self._playing ^= ended
        self._steps_at_change = self.steps
        if self._teaching and ended.any():
            self._teaching.end_episodes(ended, self.episodes)

    def abandon_episodes(self) -> None:
        """Forget the episodes under way, which will never end. Their steps still count."""
        self._playing[...] = False
        self._steps_at_change = self.steps
        if self._teaching:
            self._teaching.abandon_episodes()

    def complaint(self) -> str | None:
        """Say what to tell the user when training ends.

        Returns:
            A warning's text if a gate is still less than a quarter open, or else None.
        """
        if not (isinstance(self.schedule, Gate) and self.steps and self.share < _MOSTLY_CLOSED):
            return None
        return (
            f"the gate is still mostly closed, at {self.share:.0%}, so the policy has never played "
            "larger actions. It waits while its metric is still moving, or is far below its best: "
            "train for longer, or raise its tolerance or its step"
        )

    def state_dict(self) -> dict[str, Any]:
        """Save everything that changes.

        Returns:
            Plain data, which JSON can store.
        """
        state = {
            "format_version": FORMAT_VERSION,
            "steps": self.steps,
            "episodes": self.episodes,
            "steps_at_change": self._steps_at_change,
            "playing": self._playing.tolist(),
        }
        if self._teaching:
            state["teaching"] = self._teaching.state_dict()
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore a saved state.

        Args:
            state: What `state_dict` returned. To place a schedule at the start of an episode,
                "steps" is enough.
        """
        checks.integer("format_version", state.get("format_version", 1), 1, FORMAT_VERSION)
        steps = checks.integer("steps", state["steps"])
        episodes = checks.integer("episodes", state.get("episodes", 0))
        if self._teaching:
            self._teaching.load_state_dict(self._teaching_in(state))
        self.steps, self.episodes = steps, episodes
        self._steps_at_change = int(state.get("steps_at_change", steps))
        playing = np.asarray(state.get("playing", ()))
        self._playing[...] = playing if playing.shape == self._playing.shape else False

    def _teaching_in(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        if "teaching" in state:
            return state["teaching"]
        if "gate.n_opened" in state and isinstance(self.schedule, Gate):
            return teaching_of_format_1(self.schedule, state)
        raise ValueError("this state dict holds no gate or teacher: it was saved under a schedule")

    def _reading(self, steps: int) -> float:
        return self.clock.read(steps) if self.clock else self.episodes // self.n_envs

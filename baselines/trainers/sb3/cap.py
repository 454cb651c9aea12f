"""Moves the tax cap of all replicas of an SB3 `VecEnv` by one curriculum."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from stable_baselines3.common.vec_env import VecEnv

from curricula import Curriculum, Gate, Schedule, Teacher, checks
from curricula.curriculum import FORMAT_VERSION, Timetable, clock_of, code_name
from curricula.masks import without_penalty
from econ_env.adapters.controls import MaskFacts
from econ_env.adapters.record import Json, timetable_of

_SB3_INFO = ("episode", "terminal_observation", "TimeLimit.truncated")


class CapDriver:
    """Counts the envs' steps, and hands them the cap of `schedule`. With none, they set their own.

    Call `load_state_dict` to go on from an earlier training. Then call `set_cap`, reset the envs if
    they need it, call `queue_cap`, and call `after_step` for every step that they take.
    """

    def __init__(
        self, envs: VecEnv, schedule: Schedule | Teacher | None, clock: str, budget: int
    ) -> None:
        self._envs, self._schedule, self._budget = envs, schedule, budget
        self.facts: MaskFacts = envs.get_attr("mask_facts", 0)[0]
        if schedule is not None and self.facts.own_clock:
            raise ValueError(
                "two schedules: give one to CurriculumCallback or give the env a "
                "tax_annealing_schedule, not both"
            )
        self.clock = self.facts.own_clock or clock_of(schedule, clock)
        self.steps_per_episode = envs.num_envs * self.facts.n_periods
        self.curriculum = Curriculum(
            schedule,
            clock,
            n_envs=envs.num_envs,
            episode_length=self.facts.n_periods,
            budget=budget,
        )
        self.tax_cap = 0.0  # that of the episodes under way
        self._queued: float | None = None

    @property
    def mask_opening(self) -> bool:
        """Whether the cap has yet to reach its final value."""
        if self._schedule is None:
            return self._envs.get_attr("mask_opening", 0)[0]
        is_behind = abs(self.curriculum.cap(self.facts.largest_rate) - self.tax_cap) > 1e-6
        return self.curriculum.opening or is_behind

    @property
    def timetable(self) -> Timetable | None:
        return self.curriculum.timetable(self.facts.n_periods) or timetable_of(self._envs)

    def complaint(self) -> str | None:
        """What to tell the user if training ends now."""
        return self.curriculum.complaint() or self._envs.get_attr("mask_facts", 0)[0].complaint

    def set_cap(self) -> None:
        """Set the cap of the episodes that have had no step."""
        if self._envs.get_attr("mask_facts", 0)[0].period == 0:
            self.curriculum.abandon_episodes()
        if self._schedule is not None:
            # A teacher's share takes effect one episode after it is given. See `queue_cap`.
            cap = self.tax_cap if self.curriculum.is_taught else self._cap_after(0)
            self._envs.env_method("set_tax_cap", cap)
            self._queued = cap
        self.tax_cap = self._envs.get_attr("tax_cap", 0)[0]

    def queue_cap(self) -> None:
        """Hand over the next episodes' cap a step ahead, as a `VecEnv` resets within a step."""
        if self._schedule is None:
            return
        cap = self._cap_after(self._envs.num_envs)
        if cap != self._queued:
            self._envs.env_method("set_tax_cap", cap, now=False)
            self._queued = cap

    def after_step(
        self, rewards: ArrayLike, dones: NDArray[np.bool_], infos: Sequence[Mapping[str, Any]]
    ) -> None:
        """Count a step of all replicas. `rewards` are the envs' own, before any normalisation."""
        if self.curriculum.is_taught:
            gains = list(map(without_penalty, np.ravel(rewards), infos))
            self.curriculum.step(gains, _columns(infos))
        else:
            self.curriculum.step()
        if dones.any():
            self.curriculum.end_episodes(dones)
            self.tax_cap = self._envs.get_attr("tax_cap", 0)[0]
        self.queue_cap()

    def state_dict(self) -> Json:
        """The curriculum and its clock, as plain data. Of a user's code it holds only the name."""
        code = None if self._schedule is None else code_name(self._schedule)
        return self.curriculum.state_dict() | {
            "clock": self.clock,
            "schedule": None if self._schedule is None or code else self._schedule.to_dict(),
            "code": code,
            "episode": self.steps_per_episode,
            "budget": self._budget,
            "tax_cap": self.tax_cap,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a state, with any number of replicas."""
        checks.integer("format_version", state["format_version"], 1, FORMAT_VERSION)
        check_clock(state.get("clock"), self.clock)
        had_no_curriculum = "clock" in state and state["clock"] is None
        if self.curriculum.is_taught and had_no_curriculum:
            return
        self.curriculum.load_state_dict(self._for_these_replicas(state))
        self.tax_cap = state.get("tax_cap") or 0.0
        if "clock" not in state and isinstance(self._schedule, Schedule) and self.tax_cap:
            self._check_saved_cap()

    def _for_these_replicas(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        """The state after as many episodes in each replica, if that is what the clock counts."""
        if self.clock != "episodes":
            return state
        now = self.steps_per_episode
        then = state.get("episode") or len(state.get("playing", ())) * self.facts.n_periods or now
        counts = [key for key in ("steps", "steps_at_change") if key in state]
        return {**state, **{key: state[key] * now // then for key in counts}}

    def _check_saved_cap(self) -> None:
        """Refuse a clock that would move the saved cap. The oldest states do not name theirs."""
        caps = self.curriculum.cap(self.facts.largest_rate), self._cap_after(0)
        if not min(caps) - 1e-6 <= self.tax_cap <= max(caps) + 1e-6:
            raise ValueError(
                f"this training was saved at a cap of {self.tax_cap:.0%}, and would go on at "
                f"{caps[0]:.0%}: give it the schedule and the clock that it had"
            )

    def _cap_after(self, n_steps: int) -> float:
        return self.curriculum.cap(self.facts.largest_rate, self.curriculum.steps + n_steps)


def check_clock(saved: str | None, clock: str | None) -> None:
    """Refuse to go on under another clock than the one that a training was saved under."""
    if saved not in (None, clock):
        names = {None: "no schedule", Gate.kind: "a gate", Teacher.kind: "a teacher"}
        was, now = (names.get(each, f"a schedule on the {each} clock") for each in (saved, clock))
        raise ValueError(
            f"this training was saved under {was}, and cannot go on under {now}: give it the "
            "schedule and the clock that it had, or begin again with "
            "CurriculumCallback(..., restart=True)"
        )


def _columns(infos: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """What the envs reported, with a list over replicas for each key."""
    names = [name for name in infos[0] if name not in _SB3_INFO]
    return {name: [info.get(name) for info in infos] for name in names}

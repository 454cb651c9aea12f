"""Drives the tax cap of all replicas from one curriculum."""

import warnings
from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from curricula import Curriculum, Gate, Schedule, checks
from curricula.clocks import UNITS
from curricula.curriculum import ScheduleOrGateLike, as_schedule_or_gate, clock_of
from econ_env.adapters.watchdog import hurry_complaint

_MIN_UPDATES = 5


class CapCallback(BaseCallback):
    """Opens the training envs' mask on `schedule`, or follows their own."""

    curriculum: Curriculum  # from the start of training

    def __init__(
        self, schedule: ScheduleOrGateLike | None, clock: str, *, budget: int | None = None
    ) -> None:
        super().__init__()
        self.schedule = None if schedule is None else as_schedule_or_gate(schedule)
        self.tax_cap: float | None = None
        self._unit = checks.one_of("clock", clock, UNITS)
        self._budget = None if budget is None else checks.integer("budget", budget, low=1)
        self._saved: dict[str, Any] = {"steps": None}  # until there is an env to drive
        self._driven_env: VecEnv | None = None
        self._counted = 0  # the model's steps when they were last counted
        self._on: dict[str, Any] = {}  # the clock that the curriculum's steps are read on

    @property
    def mask_opening(self) -> bool:
        """Whether the cap has yet to reach its final value."""
        if self._driven_env is None:
            return self.schedule is not None
        if self.schedule is None:
            return self._driven_env.get_attr("mask_opening", 0)[0]
        is_behind = abs(self.curriculum.cap(self._largest_rate) - (self.tax_cap or 0.0)) > 1e-6
        return self.curriculum.opening or is_behind

    def followed(self) -> Curriculum:
        """The curriculum that sets the cap: this callback's, or a copy of the env's own."""
        return self.curriculum if self.schedule else self.training_env.get_attr("curriculum", 0)[0]

    def state_dict(self) -> dict[str, Any]:
        """The curriculum's state, as plain data."""
        state = self._saved if self._driven_env is None else self.curriculum.state_dict() | self._on
        return {"format_version": 1, **state, "budget": self._budget, "tax_cap": self.tax_cap}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the curriculum, for any number of replicas. Call it before `learn`."""
        checks.integer("format_version", state["format_version"], 1, 1)
        if self.schedule:
            check_clock(state.get("clock"), clock_of(self.schedule, self._unit))
        self._saved, self._driven_env = dict(state), None
        self._budget, self.tax_cap = state["budget"], state.get("tax_cap")

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """SB3 calls this for all callbacks before any takes its step, so order does not matter."""
        super().update_locals(locals_)
        if self.model.num_timesteps != self._counted:
            self._counted = self.model.num_timesteps
            self._after_step()

    def _on_step(self) -> bool:
        return True

    def _on_training_start(self) -> None:
        env, self._counted = self.training_env, self.model.num_timesteps
        if env is not self._driven_env:
            self._attach(env)
        if self.schedule is not None:
            shown, cap = env.get_attr("tax_cap", 0), self._cap_after(0)
            if self.curriculum.is_gated:  # its steps take effect an episode after it takes them
                cap = self.tax_cap or 0.0
            env.env_method("set_tax_cap", cap)
            if env.get_attr("tax_cap", 0) != shown:  # `learn` has already observed the old cap
                self._reset_again()
            self._queued: float | None = None
            self._queue_cap()
        self._note_cap()

    def _after_step(self) -> None:
        if isinstance(self.schedule, Gate):
            self.curriculum.step(*self._metrics(self.schedule))
        else:
            self.curriculum.step()
        if self.locals["dones"].any():
            self.curriculum.end_episodes(self.locals["dones"])
            self._note_cap()
        if self.schedule is not None:
            self._queue_cap()

    def _attach(self, env: VecEnv) -> None:
        own, n_periods, self._largest_rate = env.get_attr("annealing", 0)[0]
        if own is not None and self.schedule is not None:
            raise ValueError(
                "two schedules: give one to CurriculumCallback or give the env a "
                "tax_annealing_schedule, not both"
            )
        saved, episode = self.state_dict(), env.num_envs * n_periods
        if not (own or self.schedule) and saved.get("schedule"):
            self.schedule = as_schedule_or_gate(saved["schedule"])
            self._unit = saved["clock"] if saved["clock"] in UNITS else self._unit
        schedule, unit = (own, "episodes") if own else (self.schedule, self._unit)
        check_clock(saved.get("clock"), clock := clock_of(schedule, unit))
        self._on = {"clock": clock, "schedule": schedule and schedule.to_dict(), "episode": episode}
        self._budget = self._budget or max(1, int(self.model._total_timesteps))
        self.curriculum = Curriculum(
            own if isinstance(own, Schedule) else self.schedule,
            unit,
            n_envs=env.num_envs,
            episode_length=n_periods,
            budget=self._budget,
        )
        if saved["steps"] is None:
            fresh = self.curriculum.state_dict() | {"steps": self.model.num_timesteps}
            saved = fresh | {"steps_at_change": fresh["steps"]}
        else:
            saved = _per_replica(saved, n_periods, episode) if clock == "episodes" else saved
            if isinstance(own, Schedule) and env.get_attr("n_played", 0) == [0]:  # new envs
                env.env_method("set_completions", saved["steps"] // episode)
                if saved["steps"] >= episode:
                    self._reset_again()
        self.curriculum.load_state_dict(saved)
        self._driven_env = env
        if self.curriculum.opening:
            self._warn_if_hurried(episode)

    def _warn_if_hurried(self, episode: int) -> None:
        schedule, clock = self.curriculum.schedule, self.curriculum.clock
        if isinstance(schedule, Gate) or clock is None:
            return
        first = max(clock.step_at(schedule.moves_at), getattr(self.model, "learning_starts", 0))
        n_steps = max(0, clock.step_at(schedule.settles_at) - first)
        if n_steps < _MIN_UPDATES * (update := steps_per_update(self.model)):
            warnings.warn(
                f"the tax mask opens within {n_steps / update:.1f} updates of {update:,} steps, so "
                "little is learned under it: lower the slope, or collect fewer steps per update",
                stacklevel=2,
            )
        learning = self.schedule and self.training_env.get_attr("workers_learn", 0)[0]
        if learning and (complaint := hurry_complaint(self.curriculum, episode)):
            warnings.warn(complaint, stacklevel=2)

    def _reset_again(self) -> None:
        self.model._last_obs = self.training_env.reset()  # type: ignore[assignment]
        if normalizer := self.model.get_vec_normalize_env():
            self.model._last_original_obs = normalizer.get_original_obs()

    def _metrics(self, gate: Gate) -> tuple[Any, dict[str, Any]]:
        """This step's rewards before any penalty, and the part of `info` that the gate reads."""
        infos, normalizer = self.locals["infos"], self.model.get_vec_normalize_env()
        rewards = normalizer.get_original_reward() if normalizer else self.locals["rewards"]
        rewards = rewards + [info["mask_penalty"] for info in infos]
        metric = gate.metric_among(infos[0])
        return rewards, {metric: [info[metric] for info in infos]} if metric in infos[0] else {}

    def _cap_after(self, n_steps: int) -> float:
        return self.curriculum.cap(self._largest_rate, self.curriculum.steps + n_steps)

    def _queue_cap(self) -> None:
        """A `VecEnv` resets before callbacks run, so the cap is handed over one step ahead."""
        cap = self._cap_after(self.training_env.num_envs)
        if cap != self._queued:
            self.training_env.env_method("set_tax_cap", cap, now=False)
            self._queued = cap

    def _note_cap(self) -> None:
        self.tax_cap = self.training_env.get_attr("tax_cap", 0)[0]
        self.logger.record("curriculum/tax_cap", self.tax_cap)


def check_clock(saved: str | None, clock: str | None) -> None:
    if saved not in (None, clock):
        names = {None: "no schedule", Gate.kind: "a gate"}
        was, now = (names.get(each, f"a schedule on the {each} clock") for each in (saved, clock))
        raise ValueError(
            f"this training was saved under {was}, and cannot go on under {now}: give it the "
            "schedule and the clock that it had"
        )


def steps_per_update(model: BaseAlgorithm) -> int:
    """How many steps, summed over replicas, the model collects between updates."""
    if isinstance(model, OffPolicyAlgorithm):
        return model.n_envs * model.train_freq.frequency  # type: ignore[union-attr]
    return model.n_envs * getattr(model, "n_steps", 1)


def _per_replica(saved: dict[str, Any], n_periods: int, episode: int) -> dict[str, Any]:
    """The state after as many episodes in each replica, where one in all takes `episode` steps."""
    before = saved.get("episode") or len(saved.get("playing", ())) * n_periods or episode
    counts = (key for key in ("steps", "steps_at_change") if key in saved)
    return saved | {key: saved[key] * episode // before for key in counts}

"""The callback of users' scripts, which keeps the model's training record.

It reads the record when `learn` starts, hands it to the envs, and updates it as they play. All that
goes on from one `learn` to the next is in the record, and not in the callback.
"""

import copy
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from baselines.trainers.sb3 import envs, pace, siblings
from baselines.trainers.sb3.cap import CapDriver, check_clock
from curricula import Schedule, Teacher, checks
from curricula.callers import variables_of_sb3_evaluation
from curricula.clocks import UNITS
from curricula.curriculum import (
    FORMAT_VERSION,
    ScheduleOrTeacherLike,
    as_schedule_or_teacher,
    clock_of,
)
from econ_env.adapters.record import Json, Record, note_weights

Infos = Sequence[Mapping[str, Any]]


class CurriculumCallback(BaseCallback):
    """Opens the mask as an SB3 model trains, and keeps the record of that training.

    Whatever saves the model saves its cap, its clock and any workers who learn, and every later
    `learn` goes on from them. The envs of the `EvalCallback`s beside it play under the training's
    cap, with a frozen copy of its workers.

    Args:
        schedule: Any schedule, function of the clock, or teacher. With None, the callback goes on
            with the model's, or follows the env's own. It is refused if the env has a schedule too.
        clock: "episodes" (per replica), "steps" (summed over replicas) or "progress" (the share of
            `budget`).
        eval_envs: More envs that should follow the training, as those of an `EvalCallback` do.
        budget: The steps at which "progress" is 1. None takes those of the model's first `learn`.
        restart: Whether the model's next `learn` begins the curriculum again. It keeps the workers.
    """

    _driver: CapDriver  # of the present or the last `learn`

    def __init__(
        self,
        schedule: ScheduleOrTeacherLike | None = None,
        clock: str = "episodes",
        eval_envs: Iterable[envs.AnyEnv] | envs.AnyEnv = (),
        *,
        budget: int | None = None,
        restart: bool = False,
    ) -> None:
        super().__init__()
        self.schedule = None if schedule is None else as_schedule_or_teacher(schedule)
        self.eval_envs = [eval_envs] if isinstance(eval_envs, gym.Env | VecEnv) else list(eval_envs)
        self._clock = checks.one_of("clock", clock, UNITS)
        self._budget = None if budget is None else checks.integer("budget", budget, low=1)
        self._restarts, self._restarted = restart, weakref.WeakSet[BaseAlgorithm]()
        self._loaded: Json | None = None  # a state that the next `learn` takes over the record's

    @property
    def tax_cap(self) -> float | None:
        """The cap of the episodes under way. None before any training."""
        return self.state_dict().get("tax_cap")

    @property
    def mask_opening(self) -> bool:
        """Whether the cap has yet to reach its final value."""
        return self._driver.mask_opening if self._has_started else self.schedule is not None

    def state_dict(self) -> Json:
        """Save the curriculum's state. A model's record holds the same.

        Returns:
            Plain data, which JSON can store.
        """
        if self._loaded is None and self._has_started:
            return self._driver.state_dict()
        return copy.deepcopy(self._loaded) or {"format_version": FORMAT_VERSION, "steps": None}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Let the next `learn` go on from a saved state, with any model and any number of replicas.

        Args:
            state: What `state_dict` returned.
        """
        checks.integer("format_version", state["format_version"], 1, FORMAT_VERSION)
        if self.schedule is not None:
            check_clock(state.get("clock"), clock_of(self.schedule, self._clock))
        self._loaded = None if state["steps"] is None else dict(state)

    @property
    def _has_started(self) -> bool:
        return hasattr(self, "_driver")

    # The start of `learn`

    def _on_training_start(self) -> None:
        model, env = self.model, self.training_env
        if not env.has_attr("mask_facts"):
            raise TypeError("CurriculumCallback needs an econ_env env; see curricula.AnnealedMask")
        record = Record.of(model) or Record()
        restarts = self._restarts and model not in self._restarted
        self._driver = self._new_driver(record, restarts)
        if self._prepare_envs(record, restarts):
            self._start_episodes_again()
        cap_shown = env.env_method("open_cap")
        self._driver.set_cap()
        if env.env_method("open_cap") != cap_shown:
            self._start_episodes_again()
        self._driver.queue_cap()
        self._restarted.add(model)
        self._loaded, self._siblings = None, siblings.beside(self)
        self._counted: object = None  # the `infos` of the last step
        self._is_told_of_steps = False
        pace.warn_if_hurried(model, self._driver)
        self._record()

    def _new_driver(self, record: Record, restarts: bool) -> CapDriver:
        """A driver that stands where the model's training stopped, or at the start."""
        env, saved = self.training_env, self._loaded or record.curriculum or {}
        schedule, clock = self._schedule_to_drive(saved)
        first_budget = None if restarts else saved.get("budget")
        budget = self._budget or first_budget or pace.planned_steps(self.model)
        driver = CapDriver(env, schedule, clock, budget)
        if restarts:
            return driver
        if saved.get("steps") is not None:
            driver.load_state_dict(saved)
            return driver
        if record.envs and schedule is None:
            check_clock(record.envs[0]["clock"], driver.clock)
        driver.curriculum.steps = record.timesteps or self.model.num_timesteps
        return driver

    def _schedule_to_drive(self, saved: Json) -> tuple[Schedule | Teacher | None, str]:
        """The schedule and its clock: this callback's or, if the env has none, the saved ones."""
        if self.schedule is not None or self.training_env.get_attr("mask_facts", 0)[0].own_clock:
            return self.schedule, self._clock
        if saved.get("code"):
            raise ValueError(
                f"this model was annealed by {saved['code']}, and a model's file holds no code: "
                "give that function or teacher to CurriculumCallback again, with its clock"
            )
        if saved.get("schedule"):
            clock = saved["clock"] if saved["clock"] in UNITS else self._clock
            return as_schedule_or_teacher(saved["schedule"]), clock
        return None, self._clock

    def _prepare_envs(self, record: Record, restarts: bool) -> bool:
        """Give the envs what they lack of the record. Returns whether they have changed."""
        env = self.training_env
        were_following = any(env.env_method("stop_following"))
        are_new = bool(record.envs) and not envs.holds(env, record)
        if are_new:
            envs.hand_over(env, record, with_curriculum=not restarts)
        if restarts:
            env.env_method("restart_curriculum")
        elif self._loaded and self._driver.facts.own_clock and not any(env.get_attr("n_played")):
            n_episodes = self._driver.curriculum.steps // self._driver.steps_per_episode
            env.env_method("set_completions", n_episodes)
            return True
        return were_following or are_new or restarts

    def _start_episodes_again(self) -> None:
        """Show the model the same episodes as they now are. `learn` resets before any callback."""
        self.training_env.env_method("rewind")
        self.model._last_obs = self.training_env.reset()  # type: ignore[assignment]
        self.model._last_episode_starts = np.ones(self.training_env.num_envs, bool)
        normalizer = self.model.get_vec_normalize_env()
        if normalizer:
            self.model._last_original_obs = normalizer.get_original_obs()

    # Each step

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """Count the step that the algorithm has just taken.

        SB3 calls this for all callbacks before any takes its step, so their order does not matter.

        Args:
            locals_: The algorithm's variables, with the step's "rewards", "dones" and "infos".
        """
        super().update_locals(locals_)
        if "infos" in locals_:
            self._is_told_of_steps = True
            self._count_step(locals_)

    def _on_step(self) -> bool:
        if not self._is_told_of_steps:  # ARS trains inside `evaluate_policy`, and tells nothing
            variables = variables_of_sb3_evaluation()
            if "infos" not in variables:
                raise ValueError(
                    f"CurriculumCallback cannot see the steps of this {type(self.model).__name__}. "
                    "Train it in its own envs, without async_eval, or pass each step's rewards, "
                    "dones and infos to the callback's update_locals"
                )
            self._count_step(variables)
        return True

    def _count_step(self, variables: Mapping[str, Any]) -> None:
        """Count the step that an algorithm's local variables describe, unless that is done."""
        infos, dones = variables["infos"], variables["dones"]
        if infos is self._counted:
            return
        self._counted = infos
        normalizer = self.model.get_vec_normalize_env()
        rewards = normalizer.get_original_reward() if normalizer else variables["rewards"]
        self._driver.after_step(rewards, dones, infos)
        self._log(infos, dones.any())
        if dones.any() or any(map(siblings.is_due, self._siblings)):
            self._record()

    def _log(self, infos: Infos, ends_episodes: bool) -> None:
        """Log means since the last dump, which reach TensorBoard and any other output."""
        facts = self._driver.facts
        figures = {
            "mask_penalty": _mean(infos, "mask_penalty"),
            "clipped_share": _mean(infos, "n_clipped") / facts.n_instruments,
        }
        if ends_episodes or not facts.is_cumulative:
            reported = [name for name in ("welfare", "productivity") if name in infos[0]]
            figures |= {name: _mean(infos, name) for name in reported}
        for name, value in figures.items():
            self.logger.record_mean(f"curriculum/{name}", value)
        self.logger.record("curriculum/tax_cap", self._recorded_cap)

    # Keeping the record

    def _on_rollout_end(self) -> None:
        note_weights(self.model, are_changing=True)

    def _on_rollout_start(self) -> None:
        note_weights(self.model)

    def _on_training_end(self) -> None:
        self._record()
        complaint = self._driver.complaint()
        if complaint:
            warnings.warn(complaint, stacklevel=2)

    def _record(self) -> None:
        """Update the model's record, and let the evaluation envs follow it."""
        env, driver = self.training_env, self._driver
        timetable = driver.curriculum.timetable(driver.facts.n_periods)
        record = Record.from_envs(self.model, driver.state_dict(), timetable)
        record.give_to(self.model)
        envs.note_holding(env, record)
        self._recorded_cap = driver.facts.largest_rate if record.tax_cap is None else record.tax_cap
        self.logger.record("curriculum/tax_cap", self._recorded_cap)
        for each in self._siblings:
            if hasattr(each, "eval_env") and envs.has(each.eval_env, "batch_id"):
                envs.follow(each.eval_env, env, record, insist=False)
        for judge in self.eval_envs:
            envs.follow(judge, env, record, insist=record.is_of_a_learning_id)


def _mean(infos: Infos, name: str) -> float:
    return sum(info[name] for info in infos) / len(infos)

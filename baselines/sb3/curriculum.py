"""Drives the tax cap of all replicas from the trainer's clock."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from curricula import Clock, Schedule, checks
from curricula.clocks import UNITS
from curricula.schedules import ScheduleLike, as_share_schedule

_MIN_UPDATES = 5


class CurriculumCallback(BaseCallback):
    """Opens the mask on `schedule`, and copies the cap to `eval_envs`.

    `clock` is "episodes" (per replica), "steps" (summed over replicas) or "progress" (the share of
    `budget`, by default the steps of the first `learn` call). With no schedule, it follows the
    training env's own. List it before an `EvalCallback`. The clock runs on across `learn` calls.
    """

    def __init__(
        self,
        schedule: ScheduleLike | None = None,
        clock: str = "episodes",
        eval_envs: Iterable[gym.Env | VecEnv] | gym.Env | VecEnv = (),
        *,
        budget: int | None = None,
    ) -> None:
        super().__init__()
        self.schedule = None if schedule is None else as_share_schedule(schedule)
        self.eval_envs = [eval_envs] if isinstance(eval_envs, gym.Env | VecEnv) else list(eval_envs)
        self.tax_cap: float | None = None
        self._unit = checks.one_of("clock", clock, UNITS)
        self._budget = None if budget is None else checks.integer("budget", budget, low=1)
        self._steps: int | None = None
        self._driven_env: VecEnv | None = None

    @property
    def mask_opening(self) -> bool:
        """Whether the cap has yet to reach its final value."""
        if self._followed is None:
            return False
        final = self._followed(self._followed.settles_at) * self._largest_rate
        unsettled = self._reading() < self._followed.settles_at
        return unsettled or abs((self.tax_cap or 0.0) - final) > 1e-6

    def state_dict(self) -> dict[str, int | None]:
        """The clock, as plain numbers for a JSON file beside the saved model."""
        return {"format_version": 1, "steps": self._steps, "budget": self._budget}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the clock. Call it before `learn`."""
        checks.integer("format_version", state["format_version"], 1, 1)
        self._steps, self._budget, self._driven_env = state["steps"], state["budget"], None

    def _on_training_start(self) -> None:
        env = self.training_env
        if env is not self._driven_env:
            self._attach(env)
        if self.schedule is not None:
            shown = env.get_attr("tax_cap", 0)
            env.env_method("set_tax_cap", self._cap_at(self._n_steps))
            if env.get_attr("tax_cap", 0) != shown:  # `learn` has already observed the old cap
                self._reset_again()
            self._queued: float | None = None
            self._queue_cap()
        self._share_cap()

    def _on_step(self) -> bool:
        self._steps = self._n_steps + self.training_env.num_envs
        if self.schedule is not None:
            self._queue_cap()
        if self.locals["dones"].any():
            self._share_cap()
        return True

    def _attach(self, env: VecEnv) -> None:
        if not env.has_attr("annealing"):
            raise TypeError("CurriculumCallback needs an econ_env env; see curricula.AnnealedMask")
        own, n_periods, self._largest_rate = env.get_attr("annealing", 0)[0]
        if own is not None and self.schedule is not None:
            raise ValueError(
                "two schedules: give one to CurriculumCallback or give the env a "
                "tax_annealing_schedule, not both"
            )
        if self._steps is None:
            self._steps = self.model.num_timesteps
        elif own is not None and env.get_attr("completions", 0) == [0]:  # restored, on new envs
            env.env_method("set_completions", self._steps // (env.num_envs * n_periods))
            if self._steps >= env.num_envs * n_periods:
                self._reset_again()
        self._budget = self._budget or max(1, int(self.model._total_timesteps))
        self._followed: Schedule | None = own or self.schedule
        self._clock = Clock(
            "episodes" if own else self._unit, env.num_envs, n_periods, self._budget
        )
        self._driven_env = env
        if self._followed is not None and self._reading() < self._followed.settles_at:
            _warn_if_hurried(self._followed, self._clock, self.model)

    def _reset_again(self) -> None:
        self.model._last_obs = self.training_env.reset()  # type: ignore[assignment]
        if normalizer := self.model.get_vec_normalize_env():
            self.model._last_original_obs = normalizer.get_original_obs()

    @property
    def _n_steps(self) -> int:
        return self._steps or 0

    def _reading(self) -> float:
        if self.schedule is None:
            return self.training_env.get_attr("completions", 0)[0]
        return self._clock.read(self._n_steps)

    def _cap_at(self, steps: int) -> float:
        assert self.schedule is not None
        cap = self.schedule(self._clock.read(steps)) * self._largest_rate
        return min(round(cap, 12), self._largest_rate)

    def _queue_cap(self) -> None:
        """A `VecEnv` resets before callbacks run, so the cap is handed over one step ahead."""
        cap = self._cap_at(self._n_steps + self.training_env.num_envs)
        if cap != self._queued:
            self.training_env.env_method("set_tax_cap", cap, now=False)
            self._queued = cap

    def _share_cap(self) -> None:
        self.tax_cap = self.training_env.get_attr("tax_cap", 0)[0]
        self.logger.record("curriculum/tax_cap", self.tax_cap)
        for env in self.eval_envs:
            if isinstance(env, VecEnv):
                env.env_method("set_tax_cap", self.tax_cap)
            else:
                env.get_wrapper_attr("set_tax_cap")(self.tax_cap)


def steps_per_update(model: BaseAlgorithm) -> int:
    """How many steps, summed over replicas, the model collects between updates."""
    if isinstance(model, OffPolicyAlgorithm):
        return model.n_envs * model.train_freq.frequency  # type: ignore[union-attr]
    return model.n_envs * getattr(model, "n_steps", 1)


def _warn_if_hurried(schedule: Schedule, clock: Clock, model: BaseAlgorithm) -> None:
    first = max(clock.step_at(schedule.moves_at), getattr(model, "learning_starts", 0))
    n_steps = max(0, clock.step_at(schedule.settles_at) - first)
    if n_steps < _MIN_UPDATES * steps_per_update(model):
        warnings.warn(
            f"the tax mask opens within {n_steps / steps_per_update(model):.1f} updates of "
            f"{steps_per_update(model):,} steps, so little is learned under it: lower the slope, "
            "or collect fewer steps per update",
            stacklevel=2,
        )

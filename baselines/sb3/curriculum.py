"""Drives the tax cap of all replicas from one curriculum, and keeps evaluation envs in step."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from curricula import Curriculum, Gate, Schedule, checks
from curricula.clocks import UNITS
from curricula.curriculum import OpenerLike, as_opener
from econ_env.adapters.watchdog import hurry_complaint

_MIN_UPDATES = 5


class CurriculumCallback(BaseCallback):
    """Opens the mask on `schedule`, which may be a gate, and copies the cap to `eval_envs`.

    `clock` is "episodes" (per replica), "steps" (summed over replicas) or "progress" (the share of
    `budget`, by default the steps of the first `learn` call). With no schedule, it follows the
    training env's own. List it before an `EvalCallback`. The clock runs on across `learn` calls.
    Where workers learn, `eval_envs` also get a frozen copy of them after each episode.
    """

    curriculum: Curriculum  # from the start of training

    def __init__(
        self,
        schedule: OpenerLike | None = None,
        clock: str = "episodes",
        eval_envs: Iterable[gym.Env | VecEnv] | gym.Env | VecEnv = (),
        *,
        budget: int | None = None,
    ) -> None:
        super().__init__()
        self.schedule = None if schedule is None else as_opener(schedule)
        self.eval_envs = [eval_envs] if isinstance(eval_envs, gym.Env | VecEnv) else list(eval_envs)
        self.tax_cap: float | None = None
        self._unit = checks.one_of("clock", clock, UNITS)
        self._budget = None if budget is None else checks.integer("budget", budget, low=1)
        self._saved: dict[str, Any] = {"steps": None}  # until there is an env to drive
        self._driven_env: VecEnv | None = None

    @property
    def mask_opening(self) -> bool:
        """Whether the cap has yet to reach its final value."""
        if self._driven_env is None:
            return self.schedule is not None
        if self.schedule is None:
            return self._driven_env.get_attr("mask_opening", 0)[0]
        is_behind = abs(self.curriculum.cap(self._largest_rate) - (self.tax_cap or 0.0)) > 1e-6
        return self.curriculum.opening or is_behind

    def state_dict(self) -> dict[str, Any]:
        """The curriculum's state, as plain data for a JSON file beside the saved model."""
        state = self._saved if self._driven_env is None else self.curriculum.state_dict()
        return {"format_version": 1, **state, "budget": self._budget, "tax_cap": self.tax_cap}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the curriculum. Call it before `learn`."""
        checks.integer("format_version", state["format_version"], 1, 1)
        self._saved, self._driven_env = dict(state), None
        self._budget, self.tax_cap = state["budget"], state.get("tax_cap")

    def _on_training_start(self) -> None:
        env = self.training_env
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
        self._share()

    def _on_step(self) -> bool:
        if isinstance(self.schedule, Gate):
            self.curriculum.step(*self._metrics(self.schedule))
        else:
            self.curriculum.step()
        if ended := self.locals["dones"].any():
            self.curriculum.end_episodes(self.locals["dones"])
        if self.schedule is not None:
            self._queue_cap()
        if ended:
            self._share()
        return True

    def _on_training_end(self) -> None:
        self._share()
        if complaint := self.followed().complaint():
            warnings.warn(complaint, stacklevel=2)

    def followed(self) -> Curriculum:
        """The curriculum that sets the cap: this callback's, or a copy of the env's own."""
        return self.curriculum if self.schedule else self.training_env.get_attr("curriculum", 0)[0]

    def _attach(self, env: VecEnv) -> None:
        if not env.has_attr("annealing"):
            raise TypeError("CurriculumCallback needs an econ_env env; see curricula.AnnealedMask")
        own, n_periods, self._largest_rate = env.get_attr("annealing", 0)[0]
        if own is not None and self.schedule is not None:
            raise ValueError(
                "two schedules: give one to CurriculumCallback or give the env a "
                "tax_annealing_schedule, not both"
            )
        saved, episode = self.state_dict(), env.num_envs * n_periods
        self._budget = self._budget or max(1, int(self.model._total_timesteps))
        self.curriculum = Curriculum(
            own if isinstance(own, Schedule) else self.schedule,
            "episodes" if own else self._unit,
            n_envs=env.num_envs,
            episode_length=n_periods,
            budget=self._budget,
        )
        if saved["steps"] is None:
            fresh = self.curriculum.state_dict() | {"steps": self.model.num_timesteps}
            saved = fresh | {"steps_at_change": fresh["steps"]}
        elif own is not None and env.get_attr("completions", 0) == [0]:  # restored, on new envs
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
        n_steps, update = (
            max(0, clock.step_at(schedule.settles_at) - first),
            steps_per_update(self.model),
        )
        if n_steps < _MIN_UPDATES * update:
            warnings.warn(
                f"the tax mask opens within {n_steps / update:.1f} updates of {update:,} steps, so "
                "little is learned under it: lower the slope, or collect fewer steps per update",
                stacklevel=2,
            )
        learning = self.schedule and _workers_learn(self.training_env)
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

    def _share(self) -> None:
        training = self.training_env
        self.tax_cap = training.get_attr("tax_cap", 0)[0]
        self.logger.record("curriculum/tax_cap", self.tax_cap)
        sharing = self.eval_envs and _workers_learn(training)
        workers = training.get_attr("workers", 0)[0] if sharing else None
        for env in self.eval_envs:
            call_method(env, "set_tax_cap", self.tax_cap)
            has = env.has_attr if isinstance(env, VecEnv) else env.has_wrapper_attr
            if workers is not None and has("workers"):  # exact and scripted ones stay
                call_method(env, "set_workers", workers)


def call_method(env: gym.Env | VecEnv, name: str, *arguments: Any) -> None:
    if isinstance(env, VecEnv):
        env.env_method(name, *arguments)
    else:
        env.get_wrapper_attr(name)(*arguments)


def steps_per_update(model: BaseAlgorithm) -> int:
    """How many steps, summed over replicas, the model collects between updates."""
    if isinstance(model, OffPolicyAlgorithm):
        return model.n_envs * model.train_freq.frequency  # type: ignore[union-attr]
    return model.n_envs * getattr(model, "n_steps", 1)


def _workers_learn(env: VecEnv) -> bool:
    return env.get_attr("workers_learn", 0)[0]

"""Puts an annealed action mask on any Gymnasium env."""

import warnings
from collections.abc import Mapping
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from curricula import checks
from curricula.callers import in_sb3_evaluation
from curricula.curriculum import Curriculum, ScheduleOrTeacherLike, Timetable
from curricula.masks import closed_action_cost, without_penalty
from curricula.wrappers.magnitudes import Choices, Flags, Points, Values, magnitudes_of


class AnnealedMask(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Opens any env's actions, from the smallest magnitude to the largest, as a schedule rises.

    A Box action is its own magnitude, and a discrete action's is its index. Where the action space
    has a `neutral` attribute, as the tax ids' have, magnitudes are measured from that action.

    A closed action is moved to the nearest open one, and counted in `info["n_clipped"]`. It also
    costs reward, which `info["mask_penalty"]` reports. The cost is in proportion to the open share,
    to how far beyond it the action was, and to a usual reward: the env's `usual_gain` if it has
    one, or else the mean size of its rewards so far.

    The env's own mask, from `action_masks()` or from "action_mask" in its observation or info,
    closes actions too. If the two leave nothing, the smallest action that the env allows is open.

    Args:
        env: An env with Discrete, MultiDiscrete or Box actions.
        schedule: The open share, from 0 to 1, as anything that `as_schedule` takes, or a teacher.
        values: The magnitudes of discrete actions: one list for all dimensions, or one list each.
            None takes their indices.
        clock: "episodes", "steps" or "progress". It is read at each reset. A teacher needs none.
        budget: The steps at which "progress" is 1. It may be None for the other clocks.
        strict: Whether a closed action raises a ValueError, instead of being moved.
        penalty: Scales the cost of a closed action. With 0 it is free.
    """

    def __init__(
        self,
        env: gym.Env,
        schedule: ScheduleOrTeacherLike,
        *,
        values: Values | None = None,
        clock: str = "episodes",
        budget: int | None = None,
        strict: bool = False,
        penalty: float = 1.0,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self,
            schedule=schedule,
            values=values,
            clock=clock,
            budget=budget,
            strict=strict,
            penalty=penalty,
        )
        super().__init__(env)
        self.curriculum = Curriculum(schedule, clock, budget=budget)
        self.schedule, self.open_share = self.curriculum.schedule, self.curriculum.share
        self._actions = magnitudes_of(env.action_space, values)
        self._strict, self._is_following = strict, False
        self._penalty = checks.number("penalty", penalty, low=0)
        self._reward_size = 0.0  # the mean over all steps
        self._shown_mask = None  # the env's own, from its last observation or info

    @property
    def completions(self) -> int:
        """The number of finished episodes."""
        return self.curriculum.episodes

    @completions.setter
    def completions(self, n: int) -> None:
        self.curriculum.episodes = n

    @property
    def mask_opening(self) -> bool:
        """Whether this mask, or one inside it, may still change."""
        inner = self.env.has_wrapper_attr("mask_opening")
        return self.curriculum.opening or (inner and self.env.get_wrapper_attr("mask_opening"))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.curriculum.end_episodes()  # an outer TimeLimit ends episodes unannounced
        self.open_share = 1.0 if self._is_following else self.curriculum.share
        is_new = not (self.curriculum.steps or self.curriculum.episodes or self._is_following)
        if is_new and self.curriculum.opening and in_sb3_evaluation():
            raise ValueError(
                "this env is being used for evaluation, but its AnnealedMask has a clock of its "
                f"own, and is only {self.open_share:.0%} open. Evaluate without the wrapper or, on "
                "a tax env, add baselines.CurriculumCallback() to the callbacks of learn()"
            )
        return self._with_our_mask(observation), self._with_our_mask(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if isinstance(self._actions, Choices):
            applied = self._actions.nearest_open(action, self._masks())
        else:
            applied = self._actions.nearest_open(action, self.open_share)
        is_moved = np.ravel(~np.isclose(applied, action, rtol=1e-7, atol=1e-7))
        n_clipped = int(is_moved.sum())
        if n_clipped and self._strict:
            raise ValueError(f"action {action} is masked; the nearest open one is {applied}")
        observation, reward, terminated, truncated, info = self.env.step(applied)
        info = {"mask_penalty": 0.0, **info, "open_share": self.open_share, "n_clipped": n_clipped}
        earned = without_penalty(reward, info)  # that of a mask inside this one
        self.curriculum.step(earned, info)
        self._reward_size += (abs(earned) - self._reward_size) / self.curriculum.steps
        if n_clipped and self._penalty:
            penalty = self._penalty_for(action, is_moved)
            reward = float(reward) - penalty
            info["mask_penalty"] += penalty
        if terminated or truncated:
            self.curriculum.end_episodes()
        observation, info = self._with_our_mask(observation), self._with_our_mask(info)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Flags:
        """Say which discrete actions are open.

        Returns:
            Flat flags, dimension by dimension, as MaskablePPO reads them.
        """
        return np.concatenate(self._masks())

    def state_dict(self) -> dict[str, Any]:
        """Save the curriculum's state.

        Returns:
            Plain data, which JSON can store.
        """
        state = self.curriculum.state_dict()
        del state["steps_at_change"]  # a restored mask begins a new episode
        state["completions"] = state.pop("episodes")
        return state | {"reward_size": self._reward_size}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the curriculum. Call it between episodes.

        Args:
            state: What `state_dict` returned.
        """
        self.curriculum.load_state_dict({**state, "episodes": state["completions"]})
        self.curriculum.abandon_episodes()
        self._reward_size = checks.number("reward_size", state.get("reward_size", 0), low=0)
        self.open_share = self.curriculum.share

    def close(self) -> None:
        super().close()
        complaint = self.curriculum.complaint()
        if complaint:
            warnings.warn(complaint, stacklevel=2)

    # A tax env's training is saved and followed through these, so that this mask is part of it.

    def open_cap(self) -> tuple[float, float]:
        """Give the cap that a tax env's actions meet under this mask.

        Returns:
            That cap, and the cap when all is open.
        """
        cap, largest = self.env.get_wrapper_attr("open_cap")()
        return min(cap, self.curriculum.cap(largest)), largest

    def mask_timetable(self) -> Timetable | None:
        """Say when this mask moves, or else when that of the tax env inside it does.

        Returns:
            The steps `moves_at` and `settles_at`, or None if they are not known.
        """
        own = self.curriculum.timetable(self.env.get_wrapper_attr("config").n_periods)
        return own or self.env.get_wrapper_attr("mask_timetable")()

    def learned_state(self) -> dict[str, Any]:
        """Save what outlasts a tax env's episodes, for a model's record.

        Returns:
            The env's workers and curriculum, with this mask's state under "mask".
        """
        return self.env.get_wrapper_attr("learned_state")() | {"mask": self.state_dict()}

    def load_curriculum_state(self, state: Mapping[str, Any]) -> None:
        """Restore the curriculum of this mask and of the tax env inside it.

        Args:
            state: What `learned_state` returned.
        """
        self.env.get_wrapper_attr("load_curriculum_state")(state)
        if "mask" in state:
            self.load_state_dict(state["mask"])

    def restart_curriculum(self) -> None:
        """Set this mask and the tax env inside it back to their start."""
        self.env.get_wrapper_attr("restart_curriculum")()
        self.curriculum.restart()
        self._reward_size = 0.0

    def follow(self, *training: object) -> None:
        """Open this mask, and let the tax env inside it judge a training under that one's cap.

        Args:
            *training: The training's cap and workers, which are passed on to the env.
        """
        self._is_following, self.open_share = True, 1.0
        self.env.get_wrapper_attr("follow")(*training)

    def stop_following(self) -> bool:
        """Go back to this mask's own schedule.

        Returns:
            Whether the tax env was following a training.
        """
        self._is_following = False
        return self.env.get_wrapper_attr("stop_following")()

    def _penalty_for(self, action: Any, is_moved: Flags) -> float:
        beyond = (self._actions.shares(action) - self.open_share).clip(0)
        excess, continuous = float(np.mean(beyond * is_moved)), isinstance(self._actions, Points)
        cost = closed_action_cost(excess, self.open_share, continuous)
        if self.env.has_wrapper_attr("usual_gain"):
            return self._penalty * cost * self.env.get_wrapper_attr("usual_gain")
        return self._penalty * cost * (self._reward_size or 1.0)

    def _masks(self) -> list[Flags]:
        """The choices that both this mask and the env's own leave open, for each dimension."""
        if not isinstance(self._actions, Choices):
            raise TypeError("Box actions have no mask: they are clipped to the open share")
        own = self._shown_mask
        if self.env.has_wrapper_attr("action_masks"):
            own = self.env.get_wrapper_attr("action_masks")()
        return self._actions.masks(self.open_share, own)

    def _with_our_mask(self, shown: Any) -> Any:
        """An observation or an info, with the combined mask in place of any that the env shows."""
        has_mask = isinstance(shown, Mapping) and "action_mask" in shown
        if not (has_mask and isinstance(self._actions, Choices)):
            return shown
        own = self._shown_mask = shown["action_mask"]
        if isinstance(own, tuple):
            return {**shown, "action_mask": tuple(each.astype(np.int8) for each in self._masks())}
        mask = self.action_masks().astype(np.asarray(own).dtype).reshape(np.shape(own))
        return {**shown, "action_mask": mask}

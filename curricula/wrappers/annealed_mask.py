"""Puts an annealed action mask on any Gymnasium env."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from curricula import checks
from curricula.callers import in_sb3_evaluation
from curricula.curriculum import Curriculum, ScheduleOrGateLike
from curricula.masks import is_open


class AnnealedMask(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Opens actions from the smallest magnitude to the largest, as `schedule` goes from 0 to 1.

    A Box action is its own magnitude. A discrete action's is its index, or its entry in `values`:
    one list for all dimensions, or one list each. Where the action space has a `neutral`
    attribute, as the tax ids' have, magnitudes are measured from that action. A closed action is
    moved to the nearest open one and counted in `info["n_clipped"]`, or raises under `strict`.

    It also costs reward, in proportion to how far beyond the open share it was, which
    `info["mask_penalty"]` reports. At a `penalty` of 1, the largest action under a closed mask
    costs a usual reward: the env's `usual_gain` if it has one, or else its mean so far, by size.

    The env's own mask, from `action_masks()` or from "action_mask" in its observation or info,
    closes actions too. If the two leave nothing, the smallest action that the env allows is open.
    `clock` is "episodes", "steps" or "progress" (of `budget` steps), and is read at each reset.
    `schedule` may be a gate, which needs no clock.
    """

    def __init__(
        self,
        env: gym.Env,
        schedule: ScheduleOrGateLike,
        *,
        values: Sequence[Any] | None = None,
        clock: str = "episodes",
        budget: int | None = None,
        strict: bool = False,
        penalty: float = 1.0,
    ) -> None:
        keywords: Any = {"values": values, "clock": clock, "budget": budget, "strict": strict}
        gym.utils.RecordConstructorArgs.__init__(
            self, schedule=schedule, penalty=penalty, **keywords
        )
        super().__init__(env)
        self.curriculum = Curriculum(schedule, clock, budget=budget)
        self.schedule, self.open_share = self.curriculum.schedule, self.curriculum.share
        self._values = _action_values(env.action_space, values)
        self._strict, self._is_following = strict, False
        self._penalty = checks.number("penalty", penalty, low=0)
        self._reward_size = 0.0  # the mean over all steps
        self._shown_mask: Any = None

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
        return self._merge_masks(observation, info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        applied = self._nearest_choices(action) if self._values else self._nearest_point(action)
        n_clipped = int(np.sum(~np.isclose(applied, action, rtol=1e-7, atol=1e-7)))
        if n_clipped and self._strict:
            raise ValueError(f"action {action} is masked; the nearest open one is {applied}")
        observation, reward, terminated, truncated, info = self.env.step(applied)
        info = {"mask_penalty": 0.0, **info, "open_share": self.open_share, "n_clipped": n_clipped}
        earned = float(reward) + info["mask_penalty"]  # that of a mask inside this one
        self.curriculum.step(earned, info)
        self._reward_size += (abs(earned) - self._reward_size) / self.curriculum.steps
        if n_clipped and self._penalty:
            penalty = self._penalty * self._excess(action, applied) * self._usual_reward()
            reward, info["mask_penalty"] = float(reward) - penalty, info["mask_penalty"] + penalty
        if terminated or truncated:
            self.curriculum.end_episodes()
        observation, info = self._merge_masks(observation, info)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The open discrete actions, flat and dimension by dimension, as MaskablePPO reads them."""
        if not self._values:
            raise TypeError("Box actions have no mask: they are clipped to the open share")
        return np.concatenate(self._masks())

    def state_dict(self) -> dict[str, Any]:
        """The curriculum's state, as plain data."""
        state = self.curriculum.state_dict()
        counts = {"completions": state.pop("episodes"), "steps": state.pop("steps")}
        gate = state if self.curriculum.is_gated else {"format_version": 1}
        return gate | counts | {"reward_size": self._reward_size}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the curriculum. Call it between episodes."""
        self.curriculum.load_state_dict({**state, "episodes": state["completions"]})
        self._reward_size = checks.number("reward_size", state.get("reward_size", 0), low=0)
        self.open_share = self.curriculum.share

    # A tax env's training is saved and followed through these, so that this mask is part of it.

    def open_cap(self) -> tuple[float, float]:
        cap, largest = self.env.get_wrapper_attr("open_cap")()
        return min(cap, self.curriculum.cap(largest)), largest

    def learned_state(self) -> dict[str, Any]:
        return self.env.get_wrapper_attr("learned_state")() | {"mask": self.state_dict()}

    def load_learned_state(self, state: Mapping[str, Any], timesteps: int = 0) -> None:
        self.env.get_wrapper_attr("load_learned_state")(state, timesteps)
        if "mask" in state:
            self.load_state_dict(state["mask"])

    def follow(self, *training: Any) -> None:
        self._is_following, self.open_share = True, 1.0
        self.env.get_wrapper_attr("follow")(*training)

    def stop_following(self) -> bool:
        self._is_following = False
        return self.env.get_wrapper_attr("stop_following")()

    def close(self) -> None:
        super().close()
        if complaint := self.curriculum.complaint():
            warnings.warn(complaint, stacklevel=2)

    def _usual_reward(self) -> float:
        if self.env.has_wrapper_attr("usual_gain"):
            return self.env.get_wrapper_attr("usual_gain")
        return self._reward_size or 1.0

    def _excess(self, action: Any, applied: Any) -> float:
        """How far the parts that were moved lie beyond the open share: a mean, from 0 to 1."""
        space: Any = self.action_space
        if self._values:
            chosen = zip(self._values, np.ravel(action - space.start), strict=True)
            asked, largest = np.transpose([(abs(row[i]), abs(row).max()) for row, i in chosen])
        else:
            asked = abs(np.clip(action, space.low, space.high) - getattr(space, "neutral", 0))
            largest = _reach(space)
        shares = np.ravel(asked / np.where(largest > 0, largest, 1))
        return float(np.mean((shares - self.open_share).clip(0) * np.ravel(applied != action)))

    def _masks(self) -> list[NDArray[np.bool_]]:
        masks = []
        for values, legal in zip(self._values, self._legal(), strict=True):
            magnitudes = np.abs(values)
            smallest = magnitudes[legal].min(initial=np.inf)
            masks.append(legal & is_open(values, max(self.open_share * magnitudes.max(), smallest)))
        return masks

    def _legal(self) -> list[NDArray[np.bool_]]:
        """The env's own mask, one array per dimension."""
        ends = np.cumsum([len(values) for values in self._values])
        own = self._shown_mask
        if self.env.has_wrapper_attr("action_masks"):
            own = self.env.get_wrapper_attr("action_masks")()
        flat = np.ones(ends[-1]) if own is None else np.hstack(own)
        return np.split(flat.astype(bool), ends[:-1])

    def _merge_masks(self, observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Note a mask that the env shows, and show the combined one in its place."""

        def merged(holder: Any) -> Any:
            if not (self._values and isinstance(holder, Mapping) and "action_mask" in holder):
                return holder
            own = self._shown_mask = holder["action_mask"]
            if isinstance(own, tuple):
                return {**holder, "action_mask": tuple(m.astype(np.int8) for m in self._masks())}
            mask = self.action_masks().astype(np.asarray(own).dtype).reshape(np.shape(own))
            return {**holder, "action_mask": mask}

        return merged(observation), merged(info)

    def _nearest_choices(self, action: Any) -> Any:
        space: Any = self.action_space
        choices = np.asarray(action)
        if choices.dtype.kind not in "iu" or not space.contains(choices.astype(space.dtype)):
            raise ValueError(f"action {action!r} is not in {space}")
        indices = np.ravel(choices - space.start)
        for dim, (values, mask) in enumerate(zip(self._values, self._masks(), strict=True)):
            if mask.any() and not mask[indices[dim]]:
                indices[dim] = np.where(
                    mask, np.abs(values - values[indices[dim]]), np.inf
                ).argmin()
        applied = (indices.reshape(space.shape) + space.start).astype(space.dtype)
        return applied if space.shape else int(applied)

    def _nearest_point(self, action: Any) -> NDArray[Any]:
        space: Any = self.action_space
        if np.shape(action) != space.shape or not np.isfinite(action).all():
            raise ValueError(f"action {action!r} is not in {space}")
        neutral, reach = getattr(space, "neutral", 0), self.open_share * _reach(space)
        nearest = np.clip(action, neutral - reach, neutral + reach)
        return nearest.clip(space.low, space.high).astype(space.dtype)


def _reach(box: Any) -> NDArray[Any]:
    """How far each part of a Box action can be from the neutral one."""
    neutral = getattr(box, "neutral", 0)
    return np.maximum(abs(box.low - neutral), abs(box.high - neutral))


def _action_values(space: spaces.Space, values: Sequence[Any] | None) -> list[NDArray[np.float64]]:
    """What each discrete action stands for, one array per dimension; none for a Box."""
    if isinstance(space, spaces.Box):
        if not space.is_bounded() or values is not None:
            raise ValueError("a Box action needs finite bounds, and takes no `values`")
        return []
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        raise TypeError(f"AnnealedMask needs Discrete, MultiDiscrete or Box actions, got {space}")
    sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
    if values is None:
        neutral = np.ravel(getattr(space, "neutral", space.start) - space.start)
        return [np.arange(size, dtype=np.float64) - neutral[dim] for dim, size in enumerate(sizes)]
    shared = len(values) > 0 and np.ndim(values[0]) == 0
    rows = [np.asarray(row, np.float64) for row in ([values] * len(sizes) if shared else values)]
    if [len(row) for row in rows] != sizes or not np.isfinite(np.concatenate(rows)).all():
        raise ValueError(f"values must hold one finite number for each action of {space}")
    return rows

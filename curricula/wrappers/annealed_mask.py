"""Puts an annealed action mask on any Gymnasium env."""

from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from curricula import checks
from curricula.clocks import Clock
from curricula.masks import is_open
from curricula.schedules import ScheduleLike, as_share_schedule


class AnnealedMask(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Opens actions from the smallest magnitude to the largest, as `schedule` goes from 0 to 1.

    A Box action is its own magnitude. A discrete action's is its index, or its entry in `values`:
    one list for all dimensions, or one list each. A closed action is moved to the nearest open
    one and counted in `info["n_clipped"]`, or raises under `strict`.

    The env's own mask, from `action_masks()` or from "action_mask" in its observation or info,
    closes actions too. If the two leave nothing, the smallest action that the env allows is open.
    `clock` is "episodes", "steps" or "progress" (of `budget` steps), and is read at each reset.
    """

    def __init__(
        self,
        env: gym.Env,
        schedule: ScheduleLike,
        *,
        values: Sequence[Any] | None = None,
        clock: str = "episodes",
        budget: int | None = None,
        strict: bool = False,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, schedule=schedule, values=values, clock=clock, budget=budget, strict=strict
        )
        super().__init__(env)
        self.schedule = as_share_schedule(schedule)
        self._values = _action_values(env.action_space, values)
        # Episodes may differ in length here, so they are counted rather than derived from steps.
        self._clock = None if clock == "episodes" else Clock(clock, budget=budget)
        self._strict = strict
        self._shown_mask: Any = None
        self.load_state_dict({"completions": 0, "steps": 0})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.completions += self._mid_episode  # an outer TimeLimit ends episodes unannounced
        self._start_episode()
        return self._merge_masks(observation, info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        applied = self._nearest_choices(action) if self._values else self._nearest_point(action)
        n_clipped = int(np.sum(~np.isclose(applied, action, rtol=1e-7, atol=1e-7)))
        if n_clipped and self._strict:
            raise ValueError(f"action {action} is masked; the nearest open one is {applied}")
        observation, reward, terminated, truncated, info = self.env.step(applied)
        self._steps += 1
        self._mid_episode = not (terminated or truncated)
        self.completions += not self._mid_episode
        info = {**info, "open_share": self.open_share, "n_clipped": n_clipped}
        observation, info = self._merge_masks(observation, info)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The open discrete actions, flat and dimension by dimension, as MaskablePPO reads them."""
        if not self._values:
            raise TypeError("Box actions have no mask: they are clipped to the open share")
        return np.concatenate(self._masks())

    def state_dict(self) -> dict[str, int]:
        """The clock's counts, as plain numbers."""
        return {"format_version": 1, "completions": self.completions, "steps": self._steps}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Restore the clock. Call it between episodes."""
        checks.integer("format_version", state.get("format_version", 1), 1, 1)
        self.completions = checks.integer("completions", state["completions"])
        self._steps = checks.integer("steps", state["steps"])
        self._start_episode()

    def _start_episode(self) -> None:
        reading = self._clock.read(self._steps) if self._clock else self.completions
        self.open_share = self.schedule(reading)
        self._mid_episode = False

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
        limit = self.open_share * np.maximum(np.abs(space.low), np.abs(space.high))
        return np.clip(action, -limit, limit).clip(space.low, space.high).astype(space.dtype)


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
        return [np.arange(size, dtype=np.float64) for size in sizes]
    shared = len(values) > 0 and np.ndim(values[0]) == 0
    rows = [np.asarray(row, np.float64) for row in ([values] * len(sizes) if shared else values)]
    if [len(row) for row in rows] != sizes or not np.isfinite(np.concatenate(rows)).all():
        raise ValueError(f"values must hold one finite number for each action of {space}")
    return rows

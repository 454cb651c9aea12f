"""Shows a learner one bracket, whose rate then goes to all. Other instruments stay as they are."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from econ_env.planners import Policy


class FlatRate(VecEnvWrapper):
    def __init__(self, envs: VecEnv, n_brackets: int) -> None:
        space: Any = envs.action_space
        self._n_hidden = n = n_brackets - 1  # an action starts with the brackets
        if isinstance(space, spaces.Box):
            self._n_levels, shown = 1, spaces.Box(space.low[n:], space.high[n:])
        else:
            self._n_levels, shown = space.nvec[0], space[n:]
        shown.neutral = space.neutral[n:]  # type: ignore[attr-defined]
        super().__init__(envs, action_space=shown)

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(np.hstack([actions[:, :1]] * self._n_hidden + [actions]))

    def step_wait(self) -> VecEnvStepReturn:
        return self.venv.step_wait()

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        results = self.venv.env_method(method_name, *args, **kwargs)
        if method_name == "action_masks":
            return [mask[self._n_hidden * self._n_levels :] for mask in results]
        return results

    def widen(self, policy: Policy) -> Policy:
        """The planner that sets every bracket as this one sets its only one."""
        [[*hidden, last]] = policy.members
        weight, bias = (
            np.concatenate([each[: self._n_levels]] * self._n_hidden + [each]) for each in last
        )
        return replace(policy, members=[[*hidden, (weight, bias)]])

"""Shows a learner one rate, which then goes to every instrument."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from econ_env.planners import Policy


class FlatRate(VecEnvWrapper):
    def __init__(self, envs: VecEnv) -> None:
        space: Any = envs.action_space
        self._n_instruments, is_box = space.shape[0], isinstance(space, spaces.Box)
        one: Any = spaces.Box(-1, 1, (1,)) if is_box else spaces.MultiDiscrete(space.nvec[:1])
        one.neutral = space.neutral[:1]
        super().__init__(envs, action_space=one)

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(np.repeat(actions, self._n_instruments, axis=1))

    def step_wait(self) -> VecEnvStepReturn:
        return self.venv.step_wait()

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        results = self.venv.env_method(method_name, *args, **kwargs)
        if method_name == "action_masks":
            return [mask[: len(mask) // self._n_instruments] for mask in results]
        return results

    def widen(self, policy: Policy) -> Policy:
        """The planner that sets every instrument as this one sets its only rate."""
        [[*hidden, (weight, bias)]], n = policy.members, self._n_instruments
        last = np.tile(weight, (n, 1)), np.tile(bias, n)
        return replace(policy, members=[[*hidden, last]], action_shape=[n])

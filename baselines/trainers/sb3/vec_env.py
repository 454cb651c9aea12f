"""The native batch as an SB3 `VecEnv`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor, ResultsWriter
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from baselines.trainers import seeds
from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import ReplicaControls
from econ_env.adapters.single import TaxEnv
from econ_env.adapters.watchdog import Watchdog
from econ_env.core import saved_state
from econ_env.core.pickling import PickledWhole

_OF_THE_BATCH = ("set_workers", "follow", "rewind", "restart_curriculum")  # one call serves all


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    monitor_dir: str | Path | None = None,
) -> "TaxVecEnv":
    """Make an SB3 `VecEnv` whose replicas are stepped together, in one batch.

    On the Learning ids they share one set of workers, where SB3's own `make_vec_env` gives each env
    workers of its own.

    Args:
        env_id: The id of the environment, such as `"TaxEconomy-v0"`.
        n_envs: The number of replicas, 1 by default.
        seed: The replicas are seeded `seed`, `seed + 1` and so on at the first reset. By default,
            None, they draw their seeds.
        env_kwargs: The environment's keywords, as `gym.make` takes them. None by default.
        monitor_dir: A folder in which `monitor.csv` lists the finished episodes. By default, None,
            no file is written.

    Returns:
        The envs. They report a finished episode in `info["episode"]`, as SB3's `Monitor` does.
    """
    env = TaxVecEnv(env_id, n_envs, env_kwargs, monitor_dir)
    if seed is not None:
        env.seed(seed)
    return env


class TaxVecEnv(PickledWhole, VecEnv):
    """Replicas end together, and reset within that same step."""

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        env_kwargs: Mapping[str, Any] | None = None,
        monitor_dir: str | Path | None = None,
    ) -> None:
        keywords = dict(env_kwargs or {})
        self.render_mode = keywords.pop("render_mode", None)
        self._batch = batch = PlannerBatch(env_id, n_envs, keywords)
        self._replicas = [ReplicaControls(batch, i, self.render_mode) for i in range(batch.n_envs)]
        government, self._watchdog = batch.government, Watchdog(batch)
        spec = gym.spec(batch.env_id.name)
        self._common: dict[str, Any] = {  # what every replica has as a Gymnasium env
            "spec": replace(spec, kwargs={**spec.kwargs, **(env_kwargs or {})}),
            "metadata": dict(TaxEnv.metadata),
            "observation_space": government.observation_space(),
            "action_space": government.action_space(),
        }
        super().__init__(batch.n_envs, government.observation_space(), government.action_space())
        self.metadata, self.spec = self._common["metadata"], self._common["spec"]
        self.config, self.observation_names = batch.config, list(government.observation_names)
        self.instrument_names = list(government.instrument_names)
        self.flag_truncation = batch.config.at_horizon == "truncate"
        self._returns = np.zeros(batch.n_envs)
        self._started_at = time.time()
        self._monitor = None
        if monitor_dir is not None:
            Path(monitor_dir).mkdir(parents=True, exist_ok=True)
            header: Any = {"t_start": self._started_at, "env_id": env_id}
            self._monitor = ResultsWriter(str(monitor_dir), header=header)

    def reset(self) -> np.ndarray:
        options = self._options
        self._reset_options()
        for each in options:
            self._batch.check_options(each)
        self._watchdog.before_reset()
        self._batch.seed(self._seeds)
        self._reset_seeds()
        self._batch.reset(self._batch.everyone)
        self._returns[:] = 0
        return self._batch.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch = self._batch
        if not batch.started.all():
            raise EpisodeOverError("the episodes have not started: call reset()")
        batch.government.enact(self._actions, batch.everyone, batch.government.rates.shape)
        batch.play(batch.everyone)
        rewards = batch.rewards()
        self._returns += rewards
        observations, dones = batch.observe(), batch.at_horizon()
        facts = batch.info() | {"TimeLimit.truncated": dones & self.flag_truncation}
        columns = [column.tolist() if column.ndim == 1 else column for column in facts.values()]
        infos = [dict(zip(facts, row, strict=True)) for row in zip(*columns, strict=True)]
        if dones.any():
            self._report_episodes(infos, observations, dones)
            self._watchdog.before_reset()
            batch.reset(dones)
            observations = batch.observe()
        return observations, rewards.astype(np.float32), dones, infos

    def _report_episodes(self, infos: list[dict], last: np.ndarray, dones: np.ndarray) -> None:
        elapsed = round(time.time() - self._started_at, 6)
        returns = self._returns.round(6).tolist()
        for i in np.flatnonzero(dones).tolist():
            episode = {"r": returns[i], "l": self.config.n_periods, "t": elapsed}
            infos[i].update(terminal_observation=last[i], episode=episode)
            if self._monitor:
                self._monitor.write_row(episode)
        self._returns[dones] = 0

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in self._common:
            return [self._common[attr_name] for _ in self._get_indices(indices)]
        return [getattr(self._replicas[i], attr_name) for i in self._get_indices(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in self._common or hasattr(self._replicas[0], attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: use env_method('set_tax_cap', rate) or "
            "env_method('set_completions', n)"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        # Training calls these two at every step, so they skip the loop over replicas.
        if indices is None and method_name == "action_masks":
            return list(self._batch.mask.open_rates())
        if indices is None and method_name == "set_tax_cap" and len(args) == 1:
            self._batch.mask.set_tax_cap(*args, **kwargs)
            return [None] * self.num_envs
        if indices is None and method_name in _OF_THE_BATCH:
            return self.env_method(method_name, *args, indices=0, **kwargs) * self.num_envs
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Every replica reports its episodes as if it had a `Monitor`."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [self._batch.render(i, "rgb_array") for i in range(self.num_envs)]

    def close(self) -> None:
        self._watchdog.after_training()
        if self._monitor:
            self._monitor.close()

    def state_dict(self) -> dict[str, Any]:
        """The state of all replicas, as arrays that `np.savez` can store."""
        return self._batch.state_dict() | {"returns": self._returns.copy()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._batch.load_state_dict(state)
        saved_state.load(state, {"returns": self._returns})
        self._reset_seeds()


class TrainingEnvs(TaxVecEnv):
    """The envs of a run, whose seed stands for a range of training episodes."""

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the replicas. Two seeds share no episode, and none meets an evaluation episode."""
        if seed is not None:
            seed = seeds.first_training_episode(seed)
        return super().seed(seed)

"""The native Gymnasium vector env, which behaves as `SyncVectorEnv` over single envs does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from curricula import checks
from econ_env.adapters.batch import EpisodeOverError, PlannerBatch
from econ_env.adapters.controls import ReplicaControls, check_render_mode
from econ_env.adapters.seeding import ReplicaSeeds
from econ_env.adapters.single import TaxEnv
from econ_env.adapters.watchdog import Watchdog
from econ_env.base.economy import Flags
from econ_env.core.pickling import PickledWhole
from econ_env.planners import Policy

_OF_THE_BATCH = ("num_envs", "vectorization_mode", "autoreset_mode", "max_episode_steps")
_SETTERS = ("tax_cap", "completions", "workers")
_Step = tuple[NDArray[np.float32], NDArray[np.float64], Flags, Flags, dict[str, Any]]


class TaxVectorEnv(PickledWhole, VectorEnv):
    """A finished replica is reset as `autoreset_mode` says. A reset moves no clock."""

    metadata = TaxEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        self.closed = True  # until it is whole, since an older Gymnasium closes what it deletes
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._batch = PlannerBatch(env_id, num_envs, keywords)
        self.num_envs, self.config = self._batch.n_envs, self._batch.config
        self.render_mode = check_render_mode(render_mode)
        self.observation_names = list(self._batch.government.observation_names)
        self.instrument_names = list(self._batch.government.instrument_names)
        self.single_action_space = self._batch.government.action_space()
        self.single_observation_space = self._batch.government.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._seeds = ReplicaSeeds(self._batch)
        self.watchdog, self._step_limit = Watchdog(self._batch), np.inf
        if max_episode_steps not in (None, -1):  # Gymnasium's -1 also means no limit
            self._step_limit = checks.integer("max_episode_steps", max_episode_steps, low=1)
        self.closed = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._batch.check_options(options)
        which = np.array((options or {}).get("reset_mask", self._batch.everyone), dtype=bool)
        if which.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must have shape ({self.num_envs},), got {which.shape}")
        self.watchdog.before_reset()
        self._seeds.before_reset(seed, which)
        self._batch.reset(which)
        return self._batch.observe(), {}

    def step(self, actions: ArrayLike) -> _Step:
        batch = self._batch
        if not batch.started.all():
            raise EpisodeOverError("the episodes have not started: call reset()")
        over = np.logical_or(*self._ends())
        playing, ended = ~over, np.flatnonzero(over)
        if len(ended) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise EpisodeOverError(
                f"the episode of env {ended[0]} is over, and autoreset is disabled: call "
                'reset(options={"reset_mask": terminated | truncated})'
            )
        batch.government.enact(actions, playing, batch.government.rates.shape)
        info: dict[str, Any] = {}
        if len(ended) < self.num_envs:
            batch.play(playing)
            info = self._info(playing, ended)
        if len(ended):
            self._restart(over)
        rewards = np.where(playing, batch.rewards(), 0.0)
        terminated, truncated = self._ends()
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            over = terminated | truncated
            if over.any():
                info = self._final_info(over, playing)
                self._restart(over)
        return batch.observe(), rewards, terminated, truncated, info

    def _restart(self, which: Flags) -> None:
        self.watchdog.before_reset()
        self._batch.reset(which)

    def _info(self, which: Flags, others: Flags | NDArray[np.intp]) -> dict[str, Any]:
        """The last period's facts for these replicas, in Gymnasium's layout."""
        info = {}
        for name, values in self._batch.info().items():
            values[others] = 0
            info[name], info[f"_{name}"] = values, which.copy()
        return info

    def _final_info(self, over: Flags, played: Flags) -> dict[str, Any]:
        """The info of a step in which the replicas that are `over` will also be reset."""
        going_on = played & ~over
        info = self._info(going_on, ~going_on) if going_on.any() else {}
        last = np.fromiter(self._batch.observe(), object, self.num_envs)
        last[~over] = None
        final = {"final_obs": last, "final_info": self._info(over, ~over)}
        return info | final | {f"_{name}": over.copy() for name in final}

    def _ends(self) -> tuple[Flags, Flags]:
        """Which replicas are terminated, and which truncated."""
        at_horizon = self._batch.at_horizon()
        at_limit = self._batch.government.clock["period"] >= self._step_limit
        if self.config.at_horizon == "terminate":
            return at_horizon, at_limit
        return np.zeros_like(at_horizon), at_horizon | at_limit

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of `env.unwrapped`, or read an attribute, for each replica."""
        found = (getattr(replica, name) for replica in self._replicas)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give every replica this value, or each its own from a list or a tuple."""
        if name in _SETTERS:
            raise AttributeError(f"cannot set {name!r}: use call('set_{name}', value)")
        if name in type(self.config).model_fields:
            raise AttributeError(f"cannot set {name!r}: make the env with {name}=...")
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"set_attr got {len(values)} values for {self.num_envs} envs")
        for replica, value in zip(self._replicas, values, strict=True):
            setattr(replica, name, value)

    @cached_property
    def _replicas(self) -> list["Replica"]:
        return [Replica(self, i) for i in range(self.num_envs)]

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """Each replica's seed. Given to `reset`, they replay the episodes."""
        return self.get_attr("np_random_seed")

    @property
    def np_random(self) -> Any:
        return self.get_attr("np_random")

    @np_random.setter
    def np_random(self, generators: Any) -> None:
        self.set_attr("np_random", generators)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **_: Any) -> None:
        self.watchdog.after_training()

    @property
    def workers(self) -> Policy:
        """A copy of the workers, whom all replicas share."""
        return ReplicaControls(self._batch, 0, None).workers

    @property
    def completions(self) -> NDArray[np.int64]:
        return self._batch.government.completions()

    @property
    def tax_cap(self) -> NDArray[np.float64]:
        return self._batch.mask.state["cap"].copy()

    def set_completions(self, n: int) -> None:
        self._batch.government.set_completions(n)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        self._batch.mask.set_tax_cap(rate, now=now)

    def action_masks(self) -> Flags:
        return self._batch.mask.open_rates()

    def snapshot(self) -> dict[str, NDArray[Any]]:
        return self._batch.snapshot()

    def state_dict(self) -> dict[str, Any]:
        return self._batch.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._batch.load_state_dict(state)


class Replica(ReplicaControls):
    """What `call`, `get_attr` and `set_attr` reach in place of a single env."""

    def __init__(self, envs: TaxVectorEnv, index: int) -> None:
        super().__init__(envs._batch, index, envs.render_mode)
        self._envs, self._seeds = envs, envs._seeds

    @cached_property
    def spec(self) -> gym.envs.registration.EnvSpec | None:
        """What `gym.make` needs to make this replica as an env of its own."""
        spec = self._envs.spec
        if spec is None:
            return None
        limit = None if self._envs._step_limit == np.inf else int(self._envs._step_limit)
        keywords = {name: value for name, value in spec.kwargs.items() if name not in _OF_THE_BATCH}
        return replace(spec, kwargs=keywords, max_episode_steps=limit)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return dict(TaxEnv.metadata)

    @cached_property
    def action_space(self) -> gym.Space:
        return self._batch.government.action_space()

    @cached_property
    def observation_space(self) -> gym.Space:
        return self._batch.government.observation_space()

    @property
    def np_random_seed(self) -> int:
        return self._seeds.seed_of(self._replica)

    @property
    def np_random(self) -> np.random.Generator:
        return self._seeds.generator_of(self._replica)

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._seeds.assign(self._replica, generator)

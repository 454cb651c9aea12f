"""The callback of users' scripts: it drives the cap, and keeps the model and its judges in step."""

import warnings
import weakref
from collections.abc import Iterable

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from baselines.trainers.sb3 import envs, siblings
from baselines.trainers.sb3.cap import CapCallback, check_clock
from curricula import Schedule
from curricula.curriculum import ScheduleOrGateLike
from econ_env.adapters.carried import Carried, keep_current

_TRAINED_ON = weakref.WeakKeyDictionary[BaseAlgorithm, VecEnv]()  # a loaded model is not in it


class CurriculumCallback(CapCallback):
    """Opens the mask on `schedule`, which may be a gate, and lets the model carry its economy.

    `clock` is "episodes" (per replica), "steps" (summed over replicas) or "progress" (the share of
    `budget`, by default the steps of the first `learn` call). With no schedule, it follows the
    training env's own. The clock runs on across `learn` calls.

    Whatever saves the model saves the cap and any workers who learn inside it, and
    `learn(..., reset_num_timesteps=False)` goes on from them. The envs of the `EvalCallback`s
    beside it, and any `eval_envs`, play under that cap, with a frozen copy of those workers.
    """

    def __init__(
        self,
        schedule: ScheduleOrGateLike | None = None,
        clock: str = "episodes",
        eval_envs: Iterable[envs.AnyEnv] | envs.AnyEnv = (),
        *,
        budget: int | None = None,
    ) -> None:
        super().__init__(schedule, clock, budget=budget)
        self.eval_envs = [eval_envs] if isinstance(eval_envs, gym.Env | VecEnv) else list(eval_envs)

    def _on_training_start(self) -> None:
        env, self._siblings = self.training_env, siblings.beside(self)
        if not env.has_attr("annealing"):
            raise TypeError("CurriculumCallback needs an econ_env env; see curricula.AnnealedMask")
        if any(env.env_method("stop_following")):
            self._reset_again()
        if self.model.num_timesteps and (carried := Carried.within(vars(self.model))):
            self._resume(carried)
        _TRAINED_ON[self.model] = env
        super()._on_training_start()
        self._share()

    def _after_step(self) -> None:
        super()._after_step()
        if self.locals["dones"].any() or any(map(siblings.is_due, self._siblings)):
            self._share()
        else:
            keep_current(self.model)

    def _on_training_end(self) -> None:
        self._share()
        if complaint := self.followed().complaint():
            warnings.warn(complaint, stacklevel=2)

    def _attach(self, env: VecEnv) -> None:
        """A state need not name its clock. The cap that it held then shows a wrong one."""
        saved = self.state_dict()
        super()._attach(env)
        if isinstance(self.schedule, Schedule) and "clock" not in saved and saved["tax_cap"]:
            caps = self.curriculum.cap(self._largest_rate), self._cap_after(0)
            if not min(caps) - 1e-6 <= saved["tax_cap"] <= max(caps) + 1e-6:
                raise ValueError(
                    f"this training was saved at a cap of {saved['tax_cap']:.0%}, and would go on "
                    f"at {caps[0]:.0%}: give it the schedule and the clock that it had"
                )

    def _resume(self, carried: Carried) -> None:
        env = self.training_env
        is_elsewhere = _TRAINED_ON.get(self.model) is not env
        is_told = self._driven_env is None and self._saved["steps"] is not None
        if carried.curriculum and not is_told and (is_elsewhere or self._driven_env is None):
            self.load_state_dict(carried.curriculum)
        if not (carried.curriculum or self.schedule):
            check_clock(carried.envs[0]["clock"], env.get_attr("own_clock", 0)[0])
        if is_elsewhere:
            envs.restore(env, carried, self.model.num_timesteps)
            self._reset_again()

    def _share(self) -> None:
        (carried := Carried.from_envs(self.model, self.state_dict())).give_to(self.model)
        found = [each.eval_env for each in self._siblings if hasattr(each, "eval_env")]
        ours = [env for env in found if envs.has(env, "batch_id")]
        training, workers = set(self.training_env.get_attr("batch_id")), None
        for env in (*ours, *self.eval_envs):
            if training.isdisjoint(envs.read(env, "batch_id")):
                workers = workers or carried.policy
                insist = carried.is_of_a_learning_id and env in self.eval_envs
                envs.call(env, "follow", carried.tax_cap, workers, insist)

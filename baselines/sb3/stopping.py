"""Lets any stopper end an SB3 script's `learn`."""

from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, EvalCallback

from baselines.sb3.curriculum import CurriculumCallback
from curricula import Stopper, as_stopper


class StopperCallback(BaseCallback):
    """Asks `stopper` at every step. List it after the callbacks that it reads.

    Each new result of `evaluation` is passed on as "mean_return". While the mask is opening, on
    the env's own schedule or on that of `curriculum`, a plateau does not count.
    """

    def __init__(
        self,
        stopper: Stopper | str | Mapping[str, Any],
        evaluation: EvalCallback | None = None,
        curriculum: CurriculumCallback | None = None,
    ) -> None:
        super().__init__()
        self.stopper = as_stopper(stopper)
        self.stop_reason: str | None = None
        self._evaluation, self._curriculum = evaluation, curriculum
        if evaluation is None and _needs_evaluation(self.stopper):
            raise ValueError("this stopper reads evaluations: pass evaluation=your EvalCallback")

    def _on_step(self) -> bool:
        results: dict[str, Any] = {}
        if (
            (source := self._evaluation)
            and source.n_calls
            and source.n_calls % source.eval_freq == 0
        ):
            results = {"mean_return": source.last_mean_reward, "mask_opening": self._mask_opening()}
        if self.stopper(results, self.num_timesteps):
            self.stop_reason = self.stopper.reason
            return False
        return True

    def _mask_opening(self) -> bool:
        siblings = getattr(self.locals.get("callback"), "callbacks", [])
        for callback in [self._curriculum, *siblings]:
            if isinstance(callback, CurriculumCallback):
                return callback.mask_opening
        env = self.training_env
        schedule = env.get_attr("annealing", 0)[0][0] if env.has_attr("annealing") else None
        return schedule is not None and env.get_attr("completions", 0)[0] < schedule.settles_at


def _needs_evaluation(stopper: Stopper) -> bool:
    return "metric" in stopper.config or any(
        map(_needs_evaluation, getattr(stopper, "stoppers", []))
    )

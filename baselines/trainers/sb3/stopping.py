"""Lets any stopper end an SB3 script's `learn`."""

from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, EvalCallback

from baselines.trainers.sb3 import siblings
from baselines.trainers.sb3.curriculum import CurriculumCallback
from curricula import Stopper, as_stopper


class StopperCallback(BaseCallback):
    """Ends an SB3 model's `learn` by a stopping rule, which it asks at every step.

    List it after the callbacks that it reads. A plateau does not count while a mask is opening: the
    env's own, an `AnnealedMask`, or that of any `CurriculumCallback`.

    Args:
        stopper: Anything that `curricula.as_stopper` takes.
        evaluation: The callback whose results reach the stopper as "mean_return". None will do for
            a stopper that reads no evaluation.
        curriculum: A `CurriculumCallback` that is not listed beside this one. With None, only those
            beside it count.

    Attributes:
        stop_reason: Why it stopped the training, or None if it has not.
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
        if evaluation is not None and evaluation.eval_freq < 1:
            raise ValueError(
                f"an EvalCallback with eval_freq={evaluation.eval_freq} never evaluates, so a "
                "stopper has nothing to read: set eval_freq to 1 or more"
            )

    def _on_step(self) -> bool:
        results: dict[str, Any] = {}
        source = self._evaluation
        if source and source.n_calls and source.n_calls % source.eval_freq == 0:
            results = {"mean_return": source.last_mean_reward, "mask_opening": self._mask_opening()}
        if self.stopper(results, self.num_timesteps):
            self.stop_reason = self.stopper.reason
            return False
        return True

    def _mask_opening(self) -> bool:
        """Whether any mask is still opening, be it a callback's, a wrapper's or an env's."""
        env, callbacks = self.training_env, [self._curriculum, *siblings.beside(self)]
        if any(getattr(callback, "mask_opening", False) for callback in callbacks):
            return True
        return env.has_attr("mask_opening") and any(env.get_attr("mask_opening"))


def _needs_evaluation(stopper: Stopper) -> bool:
    return "metric" in stopper.config or any(
        map(_needs_evaluation, getattr(stopper, "stoppers", []))
    )

"""Refuses an evaluation that would mean nothing, and warns of training that is going wrong."""

import warnings
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from curricula.callers import in_sb3_evaluation
from curricula.curriculum import Timetable
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.registry import EnvId
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.learning import LearningWorkers

_FEW_EPISODES, _N_RECENT = 5, 64
_N_SAMPLED, _MAX_WORKERS = 8, 100_000
_DEAD_SHARE = 0.1  # of what the economy's own workers produce with no tax
_ADD_CALLBACK = (
    "Add baselines.CurriculumCallback() to the callbacks of learn(), which keeps the envs of "
    "EvalCallbacks in step with training. To score a finished model, use econ_env.evaluate"
)
_UNTAUGHT = (
    "the workers of this evaluation env know nothing, so its returns say nothing about the "
    f"planner. {_ADD_CALLBACK}"
)


class Watchdog:
    """Follows a batch that a user's script drives, and gives each warning once."""

    def __init__(self, batch: PlannerBatch) -> None:
        self._batch, self._said = batch, set[str]()
        self._outputs: deque[float] = deque(maxlen=max(1, _N_RECENT // batch.n_envs))
        self._untaxed_output: float | None = None
        self._is_needed = batch.env_id.learns or batch.mask.curriculum.opening
        if batch.env_id.learns:
            n_periods = batch.config.n_periods
            timetable = batch.mask.curriculum.timetable(n_periods)
            self._warn("hurried", hurry_complaint(timetable, n_periods))

    def before_reset(self) -> None:
        if not self._is_needed:
            return
        batch = self._batch
        if not batch.government.clock["n_played"].item(0) and in_sb3_evaluation():
            self._check_evaluation()
        if isinstance(batch.workers, FixedWorkers) and batch.workers.untaught:
            self._warn("evaluation", _UNTAUGHT if batch.at_horizon().any() else None)
        if isinstance(batch.workers, LearningWorkers) and batch.at_horizon().all():
            self._outputs.append(batch.economy.outcome["productivity"].mean())
            self._warn("death", self._death_complaint())

    def after_training(self) -> None:
        self._warn("gate", self._batch.mask.curriculum.complaint())

    def _death_complaint(self) -> str | None:
        """What to tell the user if workers who are past their first lessons produce nothing."""
        batch, workers = self._batch, self._batch.workers
        if not isinstance(workers, LearningWorkers) or len(self._outputs) != self._outputs.maxlen:
            return None
        if workers.n_decisions < workers.settings.first_lessons:
            return None
        if self._untaxed_output is None:
            self._untaxed_output = untaxed_output(batch.env_id, batch.keywords)
        return death_complaint(float(np.mean(self._outputs)), self._untaxed_output)

    def _check_evaluation(self) -> None:
        """Refuse to judge in an env that has neither the cap nor the workers of the training."""
        workers, mask = self._batch.workers, self._batch.mask
        if workers and workers.untaught:
            raise ValueError(_UNTAUGHT)
        if isinstance(workers, LearningWorkers):
            raise ValueError(
                "the workers of this evaluation env are not the training's, and would learn as "
                f"they are scored. {_ADD_CALLBACK}, or freeze them with workers_learn=False"
            )
        if mask.is_opening(0):
            raise ValueError(
                "this env is being used for evaluation, but its own tax_annealing_schedule holds "
                f"its cap at {mask.state['cap'][0]:.0%}. {_ADD_CALLBACK}"
            )

    def _warn(self, topic: str, complaint: str | None) -> None:
        if complaint and topic not in self._said:
            self._said.add(topic)
            warnings.warn(complaint, stacklevel=4)


def hurry_complaint(timetable: Timetable | None, steps_per_episode: int) -> str | None:
    """What to tell the user if a schedule is over before workers who learn can gain from it."""
    if timetable is None:
        return None
    n_episodes = timetable.settles_at / steps_per_episode
    if n_episodes > _FEW_EPISODES:
        return None
    return (
        f"this schedule has opened the tax mask after {n_episodes:.3g} episodes, before the "
        "workers have learned anything. tax_annealing_schedule counts episodes, not shares of the "
        'budget: try (60, 0.01), or {"kind": "gated"}'
    )


def untaxed_output(env_id: EnvId, keywords: Mapping[str, Any] | None) -> float:
    """The productivity of the economy's exact or scripted workers with no tax."""
    name, plain = env_id.without_learning(keywords)
    n_envs = max(1, min(_N_SAMPLED, _MAX_WORKERS // env_id.configure(keywords).n_workers))
    batch = PlannerBatch(name, n_envs, plain | {"tax_annealing_schedule": None}, as_game=True)
    batch.seed(0)
    batch.reset(batch.everyone)
    for _ in range(batch.config.n_periods if batch.game.cumulative else 1):
        batch.play(batch.everyone)
    return float(batch.economy.outcome["productivity"].mean())


def death_complaint(productivity: float, untaxed: float) -> str | None:
    if productivity >= _DEAD_SHARE * untaxed:
        return None
    return (
        f"the economy has died: its workers produce {productivity:,.0f}, where about "
        f"{untaxed:,.0f} is possible with no tax. They have stopped working, so a planner has "
        'nothing to learn from. Keep the rates low for longer, as the gate {"kind": "gated"} does'
    )

"""A run in memory: training, evaluation, the best policy, and when to stop."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from baselines.trainers import seeds
from baselines.trainers.base import Policies, Trainer
from curricula import Stopper
from econ_env.planners import Policy

BUDGET_SPENT = "total_timesteps"


class Plan(NamedTuple):
    seed: int
    budget: int
    evaluate_every: float  # steps
    n_episodes: int
    scored: bool = True  # whether evaluations also compare with the optimum, which takes a search
    keep_final: bool = False  # where the evaluations of different times cannot be compared


@dataclass
class Best:
    timesteps: int
    policies: Policies
    learner: dict[str, Any]


class Run:
    """Everything here follows from steps and seeds, never from when the run was saved."""

    def __init__(self, trainer: Trainer, plan: Plan, stopper: Stopper) -> None:
        self.trainer, self.plan, self.stopper = trainer, plan, stopper
        self.selection_seeds = seeds.seeds_for(seeds.SELECTION, plan.seed, plan.n_episodes)
        self.best = self._current()
        self.history: list[dict[str, Any]] = []
        self.stopped_by: str | None = None  # the stopper's reason
        self.wall_time = 0.0
        self.rewound = False  # whether it has returned to its best under this budget

    @property
    def stop_reason(self) -> str | None:
        spent = self.trainer.timesteps >= self.plan.budget
        return self.stopped_by or (BUDGET_SPENT if spent else None)

    def step(self) -> None:
        """One update, an evaluation if one is due, and the stopper's verdict."""
        trainer, started = self.trainer, time.monotonic()
        if not self.history:
            self.history.append(self._evaluate({}) | {"wall_time": 0.0})
        n_due = self._n_evaluations_due()
        statistics = trainer.advance(trainer.steps_per_update)
        results: dict[str, Any] = {}
        if self._n_evaluations_due() > n_due or self.stop_reason:
            results = self._evaluate(statistics)
        if self.stopper(results | {"mask_opening": trainer.mask_opening}, trainer.timesteps):
            self.stopped_by = self.stopper.reason
            results = results or self._evaluate(statistics)
        self.wall_time += time.monotonic() - started
        if results:
            self.history.append(results | {"wall_time": round(self.wall_time, 3)})

    def return_to_best(self) -> None:
        """Take up the best networks and their optimisers. The clock and the history stay."""
        self.trainer.load_state_dict(self.trainer.state_dict() | {"learner": self.best.learner})
        self.rewound = True

    def _n_evaluations_due(self) -> int:
        return math.floor(self.trainer.timesteps / self.plan.evaluate_every + 1e-9)

    def _evaluate(self, statistics: Mapping[str, float]) -> dict[str, Any]:
        result = self.trainer.evaluate(self.selection_seeds, scored=self.plan.scored)
        if self.history and (self.plan.keep_final or self._is_new_best(result.mean_return)):
            self.best = self._current()
        rates = result.rates.mean(axis=(0, 1)).tolist()
        return {
            "timesteps": self.trainer.timesteps,
            "tax_cap": self.trainer.tax_cap,
            "score": result.score,
            "mean_return": result.mean_return,
            "equality": result.equality,
            "productivity": result.productivity,
            "best_timesteps": self.best.timesteps,
            **{f"rate_{k}": round(rate, 6) for k, rate in enumerate(rates)},
            **self.trainer.diagnose(self.selection_seeds, result),
            **statistics,
        }

    def _is_new_best(self, mean_return: float) -> bool:
        """The old best plays again, so that both are judged on the same episodes and cap."""
        evaluate, n = self.trainer.evaluate, self.plan.n_episodes
        if mean_return <= evaluate(self.selection_seeds, self.best.policies).mean_return:
            return False
        fresh = seeds.seeds_for(seeds.CONFIRMATION, self.plan.seed, n, skip=n * len(self.history))
        return evaluate(fresh).mean_return > evaluate(fresh, self.best.policies).mean_return

    def _current(self) -> Best:
        return Best(self.trainer.timesteps, self.trainer.policies(), self.trainer.learner_state())

    def state_dict(self) -> dict[str, Any]:
        policies = {role: policy.to_array() for role, policy in self.best.policies.items()}
        return {
            "trainer": self.trainer.state_dict(),
            "stopper": self.stopper.state_dict(),
            "best": vars(self.best) | {"policies": policies},
            "history": self.history,
            "stopped_by": self.stopped_by,
            "budget": self.plan.budget,
            "wall_time": self.wall_time,
            "rewound": self.rewound,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.trainer.load_state_dict(state["trainer"])
        packed = state["best"]["policies"]
        policies = {role: Policy.from_array(data) for role, data in packed.items()}
        self.best = Best(**state["best"] | {"policies": policies})
        self.history, self.wall_time = state["history"], state["wall_time"]
        self.rewound = state["rewound"] and state["budget"] == self.plan.budget
        # A larger budget overrules a stopper that has fired, which then starts afresh.
        if not (state["stopped_by"] and self.plan.budget > state["budget"]):
            self.stopper.load_state_dict(state["stopper"])
            self.stopped_by = state["stopped_by"]

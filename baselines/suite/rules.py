"""Fixed rules, as entrants. They learn nothing, and some know the economy."""

from typing import cast

import numpy as np

from baselines.suite.attempt import N_ENVS
from baselines.suite.tasks import TASKS, Task
from econ_env.adapters.rate_setters import PlannerLike
from econ_env.base.economy import Economy
from econ_env.economics.brackets import Floats
from econ_env.economies.labor.search.one_schedule import BestSchedule
from econ_env.economies.savings.references import BEST_CONSTANT_BY_RETURN, BEST_PATH_BY_RETURN
from econ_env.economies.world.economy import WorldEconomy
from econ_env.evaluation import ladder
from econ_env.planners import BestFlat, Planner

# No search can afford to train workers for each candidate, so the worlds' rates are the best of a
# few trials on other seeds than the suite's.
COLD_START_RATE = 0.3
WORLD_RATE = 0.6
WORLD_RATES_BY_LEAD = {1.1: 0.15, 4.0: 0.6}
SLOW_OPENING = (30, 0.01)  # which gives new workers time to get to work
_STATIC = ("labor", "jobs", "labor-learners")


class FlatByPay(Planner):
    """One rate on all income, which rises with the best builder's lead in the episode's pay."""

    def reset(self, economy: Economy) -> None:
        super().reset(economy)
        payments = cast(WorldEconomy, economy).state.workers["payment"]
        leads = payments[:, -1] / payments[:, :-1].mean(axis=1)
        known_leads, rates = zip(*WORLD_RATES_BY_LEAD.items(), strict=True)
        self._rates = np.interp(np.log(leads), np.log(known_leads), rates)

    def act(self, incomes: Floats) -> Floats:
        return np.repeat(self._rates[:, None], self.config.n_instruments, axis=1)


class SlowlyBroughtIn(BestFlat):
    """One rate on all income, for workers who have learned as the cap rose to it."""

    def train_workers(self, task: Task, seed: int) -> None:
        """Spend the task's budget on asking for this rate, under `SLOW_OPENING`."""
        envs = task.make_envs(N_ENVS, seed, tax_annealing_schedule=SLOW_OPENING)
        level = np.abs(envs.config.rate_grid - self.rate).argmin()
        envs.reset()
        while envs.n_steps < task.budget:
            envs.step(np.full((N_ENVS, envs.config.n_instruments), level))


# Each rule, in each task that has it: a planner, or the name of its row in the task's ladder.
RULES: dict[str, dict[str, str | Planner]] = {
    "no-tax": dict.fromkeys(TASKS, ladder.FREE_MARKET),
    "random": dict.fromkeys(TASKS, "Random"),
    "us-federal": {
        **dict.fromkeys(TASKS, "US federal"),
        "savings": "US federal, 20% on capital",
    },
    "saez": {name: "Saez" for name in TASKS if name != "savings"},
    "best-flat": {
        **dict.fromkeys([*_STATIC, "dynamic"], ladder.BEST_FLAT),
        "world": FlatByPay(),
        "cold-start": SlowlyBroughtIn(COLD_START_RATE),
    },
    "best-constant": {
        **dict.fromkeys([*_STATIC, "dynamic"], BestSchedule()),
        "savings": BEST_CONSTANT_BY_RETURN,
        "world": SlowlyBroughtIn(WORLD_RATE),
        "cold-start": BestFlat(COLD_START_RATE),
    },
    "optimum": {
        **dict.fromkeys(_STATIC, ladder.OPTIMUM),
        "dynamic": ladder.BEST_FIXED,
        "savings": BEST_PATH_BY_RETURN,
    },
}


def follow_rule(rule: str, task: Task, seed: int) -> PlannerLike:
    """The rule's planner, as the function that `run_suite` takes would return it."""
    planner = RULES[rule][task.name]
    if isinstance(planner, str):
        return ladder.rival(planner, task.episodes().without_learning())
    if isinstance(planner, SlowlyBroughtIn):
        planner.train_workers(task, seed)
    return planner

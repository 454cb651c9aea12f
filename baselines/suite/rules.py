"""The ladder's fixed rules, as entrants. They learn nothing, and some know the economy."""

from typing import Any

import numpy as np

from baselines.suite.attempt import N_ENVS
from baselines.suite.tasks import TASKS, Task
from econ_env.evaluation import ladder
from econ_env.planners import BestFlat

WORLD_FLAT_RATE = 0.3  # the best of 10, 20, 30 and 40%, on other seeds than the suite's
SLOW_OPENING = (30, 0.01)  # under which the workers of the cold start survive a tax
_LABOR = ("labor", "labor-learners")

RULES = {  # each one's row in the ladder of each task that has it
    "no-tax": dict.fromkeys(TASKS, ladder.FREE_MARKET),
    "random": dict.fromkeys(TASKS, "Random"),
    "us-federal": dict.fromkeys(TASKS, "US federal") | {"savings": "US federal, 20% on capital"},
    "saez": {name: "Saez" for name in TASKS if name != "savings"},
    "best-flat": dict.fromkeys(TASKS, ladder.BEST_FLAT),
    "best-schedule": dict.fromkeys(_LABOR, ladder.BEST_SCHEDULE),
    "optimum": dict.fromkeys(_LABOR, ladder.OPTIMUM)
    | {"dynamic": ladder.BEST_FIXED, "savings": "Best constant"},
}


def follow_rule(rule: str, task: Task, seed: int) -> Any:
    if task.adapt_steps and rule in ("no-tax", "best-flat"):
        return _teach_flat_rate(WORLD_FLAT_RATE if rule == "best-flat" else 0, task, seed)
    return ladder.rival(RULES[rule][task.name], task.episodes().without_learning())


def _teach_flat_rate(rate: float, task: Task, seed: int) -> BestFlat:
    schedule = SLOW_OPENING if task.name == "cold-start" else None
    envs = task.make_envs(N_ENVS, seed, tax_annealing_schedule=schedule)
    level = np.abs(envs.config.rate_grid - rate).argmin()
    envs.reset()
    while envs.n_steps < task.budget:
        envs.step(np.full((N_ENVS, envs.config.n_instruments), level))
    return BestFlat(rate)

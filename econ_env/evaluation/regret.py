"""Exploitability where every best response is known."""

from typing import Any

from econ_env.evaluation.play import Episodes
from econ_env.evaluation.result import Evaluation
from econ_env.evaluation.score import known_answers
from econ_env.planners import Policy
from econ_env.planners.simple import Recorded


def exploitability(workers: Policy, result: Evaluation, episodes: Episodes) -> dict[str, float]:
    """What each side gives up in a period, as a share of mean untaxed income.

    `result` is the planner's on these episodes. Its gap to the optimum needs a scored one.
    """
    regrets: Any = episodes.with_workers(workers).play(Recorded(result.rates)).regrets
    found = {"workers_regret": regrets.mean()}
    if result.score is not None and (truth := known_answers(episodes)):
        best = (truth.returns - truth.untaxed).mean()
        found["planner_gap"] = (1 - result.score) * best / result.rates.shape[1]
    return {name: float(value) for name, value in found.items()}

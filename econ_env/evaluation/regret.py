"""Exploitability where every best response is known."""

from econ_env.evaluation.adaptation import workers_regret
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import Evaluation, known_answers
from econ_env.planners import Policy


def exploitability(workers: Policy, result: Evaluation, episodes: Episodes) -> dict[str, float]:
    """What each side gives up in a period, as a share of mean untaxed income.

    `result` is the planner's on these episodes. Its gap to the optimum needs a scored one.
    """
    found = {"workers_regret": workers_regret(workers, result.rates, episodes)}
    if result.score is not None and (truth := known_answers(episodes)):
        found["planner_gap"] = (1 - result.score) * truth.returns.mean() / result.rates.shape[1]
    return {name: float(value) for name, value in found.items()}

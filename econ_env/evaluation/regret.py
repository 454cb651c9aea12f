"""Exploitability where every best response is known."""

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import Evaluation, known_answers
from econ_env.planners import Policy
from econ_env.workers.policies import act_by_policy


def exploitability(workers: Policy, result: Evaluation, episodes: Episodes) -> dict[str, float]:
    """What each side gives up in a period, as a share of mean untaxed income.

    `result` is the planner's on these episodes. Its gap to the optimum needs a scored one.
    """
    found = {"workers_regret": workers_regret(workers, result.rates, episodes)}
    if result.score is not None and (truth := known_answers(episodes)):
        best = (truth.returns - truth.untaxed).mean()
        found["planner_gap"] = (1 - result.score) * best / result.rates.shape[1]
    return {name: float(value) for name, value in found.items()}


def workers_regret(workers: Policy, rates: Floats, episodes: Episodes) -> float:
    """The mean gain from switching alone to the best response, with the rebate held fixed.

    `rates` has shape (episodes, periods, brackets).
    """
    total, first = 0.0, 0
    for batch in episodes.without_learning().batches(as_game=True):
        game = batch.game
        for period in rates[first : first + batch.n_envs].swapaxes(0, 1):
            announced = np.ascontiguousarray(period)
            game.step(announced, batch.everyone)
            act_by_policy(workers, game, batch.everyone)
            game.step(announced, batch.everyone)
            total += game.regrets(announced).mean(axis=1).sum()
        first += batch.n_envs
    return total / rates.shape[0] / rates.shape[1]

"""Scores a planner against the optimum."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from econ_env.adapters import registry
from econ_env.economics.brackets import Floats
from econ_env.evaluation.intervals import Interval, mean_interval, ratio_interval
from econ_env.evaluation.play import Episodes
from econ_env.labor.truth import Truth

_NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a planner did. Intervals are 95%, over episodes.

    `score` is the planner's total reward over the optimum's: 0 untaxed, 1 at the optimum, and
    None where no optimum is known or taxing gains nothing. `welfare`, `equality`, `productivity`
    and the `product` of those two are means over periods, or final values where coin carries over.
    """

    score: float | None
    score_interval: Interval | None
    mean_return: float
    return_interval: Interval | None
    welfare: float
    equality: float
    productivity: float
    product: float
    returns: Floats = field(repr=False)  # (episodes,)
    rates: Floats = field(repr=False)  # (episodes, periods, brackets)


def evaluate(
    planner: Any,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    n_episodes: int = 100,
    seed: int = 0,
    *,
    tax_cap: float | None = None,
) -> Evaluation:
    """Play `planner` for `n_episodes`, seeded `seed`, `seed + 1` and so on, and score it.

    The planner is a list of rates, a baseline planner or anything with SB3's `predict`. The mask
    is fully open, whatever schedule `env_kwargs` holds, unless `tax_cap` limits a model.
    """
    return assess(planner, Episodes(env_id, env_kwargs, n_episodes, seed), tax_cap)


def assess(
    planner: Any, episodes: Episodes, tax_cap: float | None = None, scored: bool = True
) -> Evaluation:
    """`evaluate`, with the option to skip the search for each population's optimum."""
    outcomes, rates = episodes.play(planner, tax_cap)
    returns = outcomes["reward"].sum(axis=1)
    score, interval = score_of(returns, known_answers(episodes) if scored else None)
    reported = outcomes[:, -1] if registry.find(episodes.env_id).family.cumulative else outcomes
    return Evaluation(
        score=score,
        score_interval=interval,
        mean_return=float(returns.mean()),
        return_interval=mean_interval(returns),
        welfare=float(reported["welfare"].mean()),
        equality=float(reported["equality"].mean()),
        productivity=float(reported["productivity"].mean()),
        product=float((reported["equality"] * reported["productivity"]).mean()),
        returns=returns,
        rates=rates,
    )


def known_answers(episodes: Episodes) -> Truth | None:
    """The optimum of each episode, where one is known."""
    if (truth := registry.find(episodes.env_id).family.truth) is None:
        return None
    parts = [truth(batch.economy) for batch in episodes.batches()]
    rates, returns, bounds = zip(*parts, strict=True)
    bounded = bounds[0] is not None
    return Truth(np.vstack(rates), np.hstack(returns), np.hstack(bounds) if bounded else None)


def score_of(returns: Floats, truth: Truth | None) -> tuple[float | None, Interval | None]:
    if truth is None or truth.returns.mean() <= _NO_GAIN:
        return None, None
    return float(returns.sum() / truth.returns.sum()), ratio_interval(returns, truth.returns)

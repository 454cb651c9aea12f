"""Scores a planner against the optimum."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.models import cap_reached
from econ_env.adapters.rate_setters import as_planner
from econ_env.adapters.watchdog import death_complaint, untaxed_output
from econ_env.economics.brackets import Floats
from econ_env.evaluation.adaptation import adapted_workers
from econ_env.evaluation.intervals import Interval, mean_interval, ratio_interval
from econ_env.evaluation.play import MAX_EVALUATED_PERIODS, Episodes
from econ_env.labor.truth import Truth
from econ_env.planners import Policy

WELL_ABOVE_THE_GRID = 1.02  # a score
_NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a planner did. Intervals are 95%, over episodes.

    `score` is the planner's total reward over the optimum's: 0 untaxed, 1 at the optimum, and
    None where no optimum is known or taxing gains nothing. `welfare`, `equality`, `productivity`
    and the `product` of those two are means over periods, or final values where coin carries over.
    `by_episode` holds those four for each episode, and "workers_return" where a network plays the
    workers. `workers` are the workers after adaptation, if there was any.

    With workers who learn, `score` is still the planner's against exact best responses.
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
    by_episode: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    workers: Policy | None = field(default=None, repr=False)


def evaluate(
    planner: Any,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    n_episodes: int = 100,
    seed: int = 0,
    *,
    tax_cap: float | None = None,
    adapt_steps: int = 0,
) -> Evaluation:
    """Play `planner` for `n_episodes`, seeded `seed`, `seed + 1` and so on, and score it.

    The planner is a list of rates, a baseline planner or anything with SB3's `predict`. The mask
    is fully open, whatever schedule `env_kwargs` holds, unless `tax_cap` limits a model.

    On the Learning ids, a copy of the workers in `env_kwargs` first learns under the planner for
    `adapt_steps` periods. They are then frozen for the episodes that are scored.
    """
    found, n_steps = registry.find(env_id), checks.integer("adapt_steps", adapt_steps, high=10**10)
    if n_steps and not found.learns:
        found = found.with_learning(env_kwargs)
    config, planner = found.configure(env_kwargs), as_planner(planner)
    checks.integer("n_episodes", n_episodes, 1, MAX_EVALUATED_PERIODS // config.n_periods)
    episodes = Episodes(found.name, env_kwargs, n_episodes, checks.integer("seed", seed), n_steps)
    result = assess(planner, episodes, tax_cap)
    cap = config.largest_rate if tax_cap is None else tax_cap
    if (reached := cap_reached(planner, config)) is not None and reached < cap - 1e-5:
        warnings.warn(
            f"this model's training only reached a tax cap of {reached:.0%}, and it is scored "
            f"under {cap:.0%}, with rates that it has never played. Pass tax_cap={reached:g}, or "
            "train until the mask is open",
            stacklevel=2,
        )
    if (result.score or 0) > WELL_ABOVE_THE_GRID:
        warnings.warn(
            f"a score of {result.score:.3g} is well above the best that was found on the rate "
            "grid. Rates between the grid's can earn that when the grid is coarse: lower rate_step",
            stacklevel=2,
        )
    if complaint := obituary(result.productivity, episodes):
        warnings.warn(complaint, stacklevel=2)
    return result


def assess(
    planner: Any, episodes: Episodes, tax_cap: float | None = None, scored: bool = True
) -> Evaluation:
    """`evaluate`, with the option to skip the search for each population's optimum."""
    planner, env_id = as_planner(planner), registry.find(episodes.env_id)
    workers = adapted_workers(planner, episodes, tax_cap) if episodes.adapt_steps else None
    outcomes, rates, workers_returns = episodes.with_workers(workers).play(planner, tax_cap)
    returns = exact_returns = outcomes["reward"].sum(axis=1)
    truth = known_answers(episodes) if scored else None
    if truth and env_id.learns:
        exact = episodes.without_learning().play(planner, tax_cap)
        exact_returns = exact.outcomes["reward"].sum(axis=1)
    score, interval = score_of(exact_returns, truth)
    by_episode = measures(outcomes[:, -1:] if env_id.family.cumulative else outcomes)
    means = {name: float(values.mean()) for name, values in by_episode.items()}
    if workers_returns is not None:
        by_episode["workers_return"] = workers_returns.mean(axis=1)
    return Evaluation(
        score=score,
        score_interval=interval,
        mean_return=float(returns.mean()),
        return_interval=mean_interval(returns),
        **means,
        returns=returns,
        rates=rates,
        by_episode=by_episode,
        workers=workers,
    )


def measures(outcomes: NDArray[Any]) -> dict[str, Floats]:
    """Each episode's means over outcomes of shape (episodes, periods)."""
    found = {name: outcomes[name] for name in ("welfare", "equality", "productivity")}
    found["product"] = outcomes["equality"] * outcomes["productivity"]
    return {name: values.mean(axis=1) for name, values in found.items()}


def obituary(productivity: float, episodes: Episodes) -> str | None:
    """What to tell the user if workers who learn have all but stopped producing."""
    if not (env_id := registry.find(episodes.env_id)).learns:
        return None
    return death_complaint(productivity, untaxed_output(env_id, episodes.env_kwargs))


def known_answers(episodes: Episodes) -> Truth | None:
    """The optimum of each episode, where one is known."""
    if (truth := registry.find(episodes.env_id).family.truth) is None:
        return None
    parts = [truth(batch.economy) for batch in episodes.without_learning().batches()]
    rates, returns, bounds = zip(*parts, strict=True)
    bounded = bounds[0] is not None
    return Truth(np.vstack(rates), np.hstack(returns), np.hstack(bounds) if bounded else None)


def score_of(returns: Floats, truth: Truth | None) -> tuple[float | None, Interval | None]:
    if truth is None or truth.returns.mean() <= _NO_GAIN:
        return None, None
    return float(returns.sum() / truth.returns.sum()), ratio_interval(returns, truth.returns)

"""Scores a planner against the optimum."""

import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.fit import check_fit
from econ_env.adapters.models import as_it_is_now, cap_reached, record_of
from econ_env.adapters.rate_setters import PlannerLike, Player, as_planner
from econ_env.adapters.record import Record
from econ_env.adapters.watchdog import death_complaint, untaxed_output
from econ_env.base.economy import MEASURES
from econ_env.core import user_code
from econ_env.economics.brackets import Floats
from econ_env.evaluation.adaptation import Adaptation, Adapted, check_taught
from econ_env.evaluation.flat_search import searched
from econ_env.evaluation.intervals import Interval, mean_interval, ratio_interval
from econ_env.evaluation.play import ADAPT_ROUNDS, MAX_EVALUATED_PERIODS, Episodes
from econ_env.evaluation.result import Evaluation
from econ_env.planners import Planner
from econ_env.planners.simple import Recorded

WELL_ABOVE_THE_GRID = 1.02  # a score
_NO_GAIN = 1e-9


class Truth(NamedTuple):
    """The optimum's rates and return in each episode, and the return of no tax."""

    rates: Floats
    returns: Floats
    untaxed: Floats


def evaluate(
    planner: PlannerLike,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    n_episodes: int = 100,
    seed: int = 0,
    *,
    tax_cap: float | None = None,
    adapt_steps: int = 0,
    adapt_rounds: int = ADAPT_ROUNDS,
) -> Evaluation:
    """Play a planner for some episodes, and score it.

    A model meets the workers that it was trained with, unless `env_kwargs` names others. Workers
    who learned with it stay behind if `env_id` is no Learning id. A planner whose spaces or rate
    grid are not the env's is refused.

    Args:
        planner: A list of rates, a baseline planner, anything with SB3's `predict`, or a function
            from a batch of observations to a batch of actions.
        env_id: The economy's Gymnasium id.
        env_kwargs: The env's keywords, of which any schedule is left out. None keeps their
            defaults.
        n_episodes: How many episodes to play. They may hold ten million periods in all.
        seed: The episodes are seeded `seed`, `seed + 1` and so on.
        tax_cap: The cap that a model plays under. None is the one that its training reached.
        adapt_steps: If above 0, a copy of the workers first learns under the planner, in rounds of
            this many periods. They are then frozen for the episodes that are scored.
        adapt_rounds: The most such rounds, by default 4. They end sooner once the workers settle.

    Returns:
        The score, the return and the economy's other figures.
    """
    episodes = checked_episodes(env_id, env_kwargs, n_episodes, seed, adapt_steps, adapt_rounds)
    planner = as_planner(planner)
    result = assess(planner, *as_trained(planner, episodes, tax_cap))
    for complaint in complaints(result):
        warnings.warn(complaint, stacklevel=2)
    return result


def as_trained(
    planner: Player, episodes: Episodes, tax_cap: float | None
) -> tuple[Episodes, float | None]:
    """The episodes and the cap, with those of the planner's training where the user gave none.

    A planner that cannot be played as it was trained is refused here, before anything is played.
    """
    if isinstance(planner, Planner):
        return episodes, tax_cap
    check_fit(planner, PlannerBatch(episodes.env_id, 1, episodes.keywords))
    if tax_cap is None:
        reached = cap_reached(planner)
        is_open = reached is None or reached >= episodes.config.largest_rate
        tax_cap = None if is_open else reached
    return _with_recorded_workers(episodes, record_of(planner) or Record()), tax_cap


def _with_recorded_workers(episodes: Episodes, record: Record) -> Episodes:
    env_id = registry.find(episodes.env_id)
    given = {**env_id.defaults, **(episodes.env_kwargs or {})}
    if record.workers is None or "workers" in given or "workers" not in dict(episodes.config):
        return episodes
    if record.is_of_a_learning_id and not env_id.learns:  # the user wants the plain id's own
        return episodes
    return episodes._replace(env_kwargs=given | {"workers": record.workers_policy})


def checked_episodes(
    env_id: str,
    env_kwargs: Mapping[str, Any] | None,
    n_episodes: int,
    seed: int,
    adapt_steps: int,
    adapt_rounds: int,
) -> Episodes:
    """The episodes that a user's arguments ask for."""
    n_steps = checks.integer("adapt_steps", adapt_steps, high=10**10)
    seed, n_rounds = checks.integer("seed", seed), checks.integer("adapt_rounds", adapt_rounds, 1)
    episodes = Episodes(registry.find(env_id).name, env_kwargs, n_episodes, seed, n_steps, n_rounds)
    episodes = episodes.with_learning() if n_steps else episodes
    checks.integer("n_episodes", n_episodes, 1, MAX_EVALUATED_PERIODS // episodes.config.n_periods)
    return episodes


def complaints(result: Evaluation) -> Iterator[str]:
    """What is unusual about a result."""
    if (result.score or 0) > WELL_ABOVE_THE_GRID:
        yield (
            f"a score of {result.score:.3g} is well above the best that was found on the rate "
            "grid. Rates between the grid's can earn that when the grid is coarse: lower rate_step"
        )
    complaint = warning_if_dead(result.productivity, result._episodes)
    if complaint:
        yield complaint


def assess(
    planner: PlannerLike,
    episodes: Episodes,
    tax_cap: float | None = None,
    scored: bool = True,
    adapted: Adapted | None = None,
) -> Evaluation:
    """Play and measure a planner under this cap, whatever it was trained under.

    Unless it is `scored`, no optimum is searched for. `adapted` workers do not adapt again.
    """
    levy = getattr(planner, "levy", None)
    if levy:
        episodes = episodes.without_learning()._replace(levy=levy)
    planner = searched(planner, episodes, assess)
    planner, env_id = as_planner(planner), registry.find(episodes.env_id)
    if episodes.adapt_steps and not adapted:
        adapted = Adaptation(planner, episodes, tax_cap).until_settled()
    asked, episodes = episodes, episodes.with_workers(adapted and adapted.workers)
    outcomes, rates, returns, workers_returns, regrets = played = episodes.play(planner, tax_cap)
    audit = env_id.family.audit
    if adapted and asked.config.workers is None:
        check_taught(asked, adapted.n_steps, rates, outcomes["productivity"].mean())
    exact_returns, truth = returns, known_answers(episodes) if scored else None
    if truth and workers_returns is not None:
        exact_returns = episodes.without_learning().play(planner, tax_cap).returns
    score, interval = score_of(exact_returns, truth)
    by_episode = measures(outcomes[:, -1:] if env_id.family.economy.cumulative else outcomes)
    means = {
        k: float(by_episode[k].mean()) if k in by_episode else None for k in (*MEASURES, "product")
    }
    if workers_returns is not None:
        by_episode["workers_return"] = workers_returns.mean(axis=1)
    if regrets is not None:
        by_episode["workers_regret"] = regrets
    return Evaluation(
        score=score,
        score_interval=interval,
        mean_return=float(returns.mean()),
        return_interval=mean_interval(returns),
        **means,
        returns=returns,
        rates=rates,
        by_episode=by_episode,
        adapted=adapted,
        tax_cap=tax_cap if hasattr(planner, "predict") else None,
        _episodes=episodes,
        _run_audit=audit and partial(audit, as_it_is_now(planner), episodes, tax_cap, played),
    )


def measures(outcomes: NDArray[Any]) -> dict[str, Floats]:
    """Each episode's means over outcomes of shape (episodes, periods)."""
    found = {name: outcomes[name] for name in outcomes.dtype.names or () if name != "reward"}
    if found.keys() >= {"equality", "productivity"}:
        found["product"] = outcomes["equality"] * outcomes["productivity"]
    return {name: values.mean(axis=1) for name, values in found.items()}


def warning_if_dead(productivity: float, episodes: Episodes) -> str | None:
    """What to tell the user if workers who learn have all but stopped producing."""
    env_id = registry.find(episodes.env_id)
    if not env_id.learns:
        return None
    return death_complaint(productivity, untaxed_output(env_id, episodes.env_kwargs))


def known_answers(episodes: Episodes) -> Truth | None:
    """The optimum of each episode, where one is known."""
    exact, parts = episodes.without_learning()._replace(levy=None), []
    for economy in (batch.economy for batch in exact.batches()):
        who = f"{type(economy).__name__}.best_rates"
        shape = economy.n_envs, economy.config.n_instruments
        rates = user_code.call(who, economy.best_rates)
        if rates is None:
            return None
        parts.append(user_code.checked(who, rates, shape, f"where {shape} is needed"))
    rates = np.vstack(parts)
    best = exact.play(Recorded(rates[:, None]))
    untaxed = exact.play(Recorded(0 * rates[:, None]))
    return Truth(rates, best.returns, untaxed.returns)


def score_of(returns: Floats, truth: Truth | None) -> tuple[float | None, Interval | None]:
    """The share of the optimum's gain over no tax that these returns reach, and its interval."""
    if truth is None:
        return None, None
    best = truth.returns - truth.untaxed
    if best.mean() <= _NO_GAIN:
        return None, None
    gains = returns - truth.untaxed
    return float(gains.sum() / best.sum()), ratio_interval(gains, best)

"""The ladder: baseline planners and the optimum, all played on the same episodes."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from econ_env.adapters import registry
from econ_env.economics.brackets import Floats
from econ_env.economy import Economy
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import Evaluation, assess, known_answers, score_of
from econ_env.planners import BestFlat, FreeMarket, Planner, Random, Saez, USFederal

Row = dict[str, Any]
FREE_MARKET, OPTIMUM, BOUND = "Free market", "Optimum", "Mirrlees bound"
BEST_FIXED = "Best fixed, in hindsight"
_MEASURES = (
    *("score", "score_interval", "mean_return", "return_interval"),
    *("welfare", "equality", "productivity", "product"),
)


class Recorded(Planner):
    """Plays back rates of shape (episodes, periods or 1, brackets)."""

    def __init__(self, rates: Floats) -> None:
        self.rates = rates
        self.start(0)

    def start(self, seed: int) -> None:
        self._episodes = slice(0, 0)

    def reset(self, economy: Economy) -> None:
        self._episodes = slice(self._episodes.stop, self._episodes.stop + economy.n_envs)
        self._period = -1

    def act(self, incomes: Floats) -> ArrayLike:
        self._period += 1
        return self.rates[self._episodes, self._period % self.rates.shape[1]]


def rivals(episodes: Episodes, brief: bool = False) -> dict[str, Planner]:
    """The baseline planners that apply to these episodes, by name, and the optimum if known.

    A `brief` list skips the slow search for the best fixed rates.
    """
    env_id = registry.find(episodes.env_id)
    config = env_id.configure(episodes.env_kwargs)
    truth = known_answers(episodes)
    planners: dict[str, Planner] = {"Random": Random(), FREE_MARKET: FreeMarket()}
    if USFederal.applies(config):
        planners["US federal"] = USFederal()
    planners["Best flat"] = BestFlat(None if truth else _search_flat_rate(episodes))
    planners["Saez"] = Saez()
    if truth:
        planners[OPTIMUM] = Recorded(truth.rates[:, None])
    elif env_id.family.hindsight and isinstance(config.welfare, str) and not brief:
        rates = [env_id.family.hindsight(batch.economy) for batch in episodes.batches()]
        planners[BEST_FIXED] = Recorded(np.vstack(rates)[:, None])
    return planners


def bound_rows(episodes: Episodes) -> list[Row]:
    """The Mirrlees bound, where it applies. No planner plays it, so most cells are blank."""
    truth = known_answers(episodes)
    if truth is None or truth.bounds is None:
        return []
    score, interval = score_of(truth.bounds, truth)
    known = {"score": score, "score_interval": interval, "mean_return": truth.bounds.mean().item()}
    return [{"name": BOUND, **dict.fromkeys([*_MEASURES, "rates"]), **known, "objectives": {}}]


def row(name: str, result: Evaluation, episodes: Episodes, every_objective: bool = True) -> Row:
    """A planner's result as plain data. "objectives" judges the same rates by other welfares."""
    others = _other_objectives(episodes) if every_objective else {}
    rejudged = {welfare: assess(Recorded(result.rates), same) for welfare, same in others.items()}
    return {
        "name": name,
        **{measure: getattr(result, measure) for measure in _MEASURES},
        "rates": result.rates.mean(axis=(0, 1)).tolist(),
        "objectives": {k: {"score": v.score, "welfare": v.welfare} for k, v in rejudged.items()},
    }


def _other_objectives(episodes: Episodes) -> Mapping[str, Episodes]:
    env_id, keywords = registry.find(episodes.env_id), dict(episodes.env_kwargs or {})
    own = env_id.configure(keywords).welfare
    return {
        welfare: episodes._replace(env_kwargs=keywords | {"welfare": welfare})
        for welfare in env_id.family.objectives
        if welfare != own
    }


def _search_flat_rate(episodes: Episodes) -> float:
    """The grid rate that does best on other episodes than those it will be scored on."""
    config = registry.find(episodes.env_id).configure(episodes.env_kwargs)
    practice = episodes.practice().with_workers(None)
    rates = np.linspace(config.rate_min, config.rate_max, 21).tolist()

    @functools.cache
    def value(index: int) -> float:
        return assess(BestFlat(rates[index]), practice).mean_return

    def best_near(index: int, reach: int) -> int:
        near = (index - reach, index, index + reach)
        return max((i for i in near if 0 <= i < len(rates)), key=value)

    best = best_near(best_near(max(range(0, len(rates), 4), key=value), 2), 1)
    if episodes.adapt_steps:  # it is costly, so only the neighbours of the best are tried
        value.cache_clear()
        practice, tried = episodes.practice(), None
        while tried != best:
            tried, best = best, best_near(best, 2)
    return rates[best]

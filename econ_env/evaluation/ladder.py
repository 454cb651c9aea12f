"""The ladder: baseline planners and the optimum, all played on the same episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_env.adapters import registry
from econ_env.base.config import BracketConfig
from econ_env.core import user_code
from econ_env.evaluation.flat_search import searched
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.result import Evaluation
from econ_env.evaluation.score import assess, known_answers, score_of
from econ_env.planners import BestFlat, FreeMarket, Random, Saez, USFederal
from econ_env.planners.simple import Recorded

Row = dict[str, Any]
FREE_MARKET, OPTIMUM, BOUND = "Free market", "Optimum", "Mirrlees bound"
STATUS_QUO, BEST_FLAT, BEST_FIXED = "Status quo", "Best flat", "Best fixed, in hindsight"
BEST_SCHEDULE, UNTRAINED = "Best single schedule", "Untrained"
_MEASURES = (
    *("score", "score_interval", "mean_return", "return_interval"),
    *("welfare", "equality", "productivity", "product"),
)


def income_tax_references(config: BracketConfig) -> dict[str, Any]:
    """The rows for workers under a bracket tax."""
    us = {"US federal": USFederal()} if USFederal.applies(config) else {}
    return us | {BEST_FLAT: BestFlat(), "Saez": Saez()}


def rivals(
    episodes: Episodes, brief: bool = False, more: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The baseline planners for these episodes, then `more`, and the optimum if known, by name.

    A `brief` list skips those that are slow to find.
    """
    planners, truth = _known_beforehand(episodes), known_answers(episodes)
    planners[BEST_FLAT] = searched(BestFlat(), episodes, assess, brief)
    planners |= more or {}
    if truth:
        planners[OPTIMUM] = Recorded(truth.rates[:, None])
    return {k: v for k, v in planners.items() if not (brief and getattr(v, "is_slow", False))}


def rival(name: str, episodes: Episodes) -> Any:
    """One of the rivals, without the searches that others need."""
    return (rivals if name in (BEST_FLAT, OPTIMUM) else _known_beforehand)(episodes)[name]


def _known_beforehand(episodes: Episodes) -> dict[str, Any]:
    references = registry.find(episodes.env_id).family.references
    own = user_code.call("references", references, episodes.config) if references else {}
    return {"Random": Random(), FREE_MARKET: FreeMarket(), **own}


def bound_rows(episodes: Episodes) -> list[Row]:
    """Any bounds on the return. No planner plays them, so most cells are blank."""
    parts = [batch.economy.bounds() for batch in episodes.without_learning().batches()]
    rows = []
    for name in parts[0]:
        returns = np.hstack([part[name] for part in parts])
        score, interval = score_of(returns, known_answers(episodes))
        known = {"score": score, "score_interval": interval, "mean_return": returns.mean().item()}
        rows.append(
            {"name": name, **dict.fromkeys([*_MEASURES, "rates"]), **known, "objectives": {}}
        )
    return rows


def row(name: str, result: Evaluation, brief: bool = False) -> Row:
    """A planner's result as plain data. "objectives" judges the same rates by other welfares.

    A `brief` row has no other objectives and no audit.
    """
    others = {} if brief else _other_objectives(result._episodes)
    rejudged = {welfare: assess(Recorded(result.rates), same) for welfare, same in others.items()}
    rates, own = result.rates.mean(axis=(0, 1)).tolist(), Row()
    levy = result._episodes.levy
    if levy:  # a status quo on other brackets than the env's
        own = {"rates": rates, "bracket_cutoffs": levy[1]["bracket_cutoffs"]}
    if result.workers_regret is not None:
        own["workers_regret"] = result.workers_regret
    described = dict(result.incidence)
    if "headline" in described:
        headline = described.pop("headline")
        own["gain_name"], own["gain_caption"] = headline["name"], headline["caption"]
        own["gain"] = result.gain
        own["gain_interval"] = None if result.gain is None else mean_interval(result.merits())
    adapted = result.adapted
    if adapted:
        own["adapted"] = {"n_steps": adapted.n_steps, "settled": adapted.settled}
        own["adapted"]["were_relieved"] = adapted.were_relieved
    audit = None if brief else result.audit
    if audit:
        own["audited_welfare"] = result.audited_welfare
        own["audited_interval"] = mean_interval(audit.welfare)
        own["largest_gain"], own["habits"] = audit.largest_gain, list(audit.habits)
    return {
        "name": name,
        **{measure: getattr(result, measure) for measure in _MEASURES},
        "rates": rates,
        "objectives": {k: {"score": v.score, "welfare": v.welfare} for k, v in rejudged.items()},
        **described,
    } | own


def _other_objectives(episodes: Episodes) -> Mapping[str, Episodes]:
    env_id, keywords = registry.find(episodes.env_id), dict(episodes.env_kwargs or {})
    own = episodes.config.objective
    return {
        welfare: episodes._replace(env_kwargs=keywords | {"welfare": welfare})
        for welfare in env_id.family.objectives
        if welfare != own
    }

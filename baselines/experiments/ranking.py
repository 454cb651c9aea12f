"""A run's planner against the baselines after adaptation: who takes part, and how they rank."""

from collections.abc import Sequence
from typing import Any

from baselines.configs.config import RunConfig
from baselines.experiments.adaptation import Adapted, Contender
from baselines.experiments.judging import PLANNER
from baselines.reports.groups import split_by
from baselines.runs.folder import RunFolder
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.ladder import FREE_MARKET
from econ_env.planners import USFederal

FORMAT_VERSION = 1
FLAT_RATES, ELASTICITIES = (0.1, 0.2, 0.3, 0.4), (2.0, 3.0, 5.0)


def baselines(
    config: RunConfig, flat_rates: Sequence[float], elasticities: Sequence[float]
) -> list[Contender]:
    """Saez weights people by 1 / income, as in the AI Economist."""
    us = [Contender("US federal", "us-federal")] if USFederal.applies(config.economy) else []
    saez = {"name": "saez", "weights": "inverse_income"}
    return [
        Contender(FREE_MARKET, "free-market"),
        *us,
        *(Contender(f"Flat {r * 100:g}%", r, candidate_for="Best flat") for r in flat_rates),
        *(
            Contender(f"Saez at elasticity {e:g}", saez | {"elasticity": e}, candidate_for="Saez")
            for e in elasticities
        ),
    ]


def planner_of(folder: RunFolder, name: str = PLANNER) -> Contender:
    return Contender(name, str(folder.policy_file("planner")), folder.read_summary()["tax_cap"])


def finalists(results: Sequence[Adapted], objective: str) -> list[Adapted]:
    """Of the candidates for a baseline, the one that does best in the practice episodes."""
    groups = split_by(results, lambda each: each.contender.candidate_for or each.contender.name)
    return [max(group, key=lambda r: r.practice[objective].mean()) for group in groups.values()]


def ranked(results: Sequence[Adapted], objective: str) -> dict[str, Any]:
    """Plain data. "lead" is the first result's over this one, paired by episode."""
    chosen, ours = finalists(results, objective), results[0].after[objective]

    def means(values: dict[str, Any]) -> dict[str, float]:
        return {name: by_episode.mean().item() for name, by_episode in values.items()}

    return {
        "format_version": FORMAT_VERSION,
        "objective": objective,
        "n_episodes": len(ours),
        "timesteps": results[0].curve[-1]["timesteps"],
        "planners": [
            {
                "name": result.contender.name,
                "candidate_for": result.contender.candidate_for,
                "chosen": any(result is each for each in chosen),
                "is_flat": result.is_flat,
                "before": means(result.before),
                "after": means(result.after),
                "interval": mean_interval(result.after[objective]),
                "lead_interval": mean_interval(ours - result.after[objective]),
                "curve": result.curve,
            }
            for result in results
        ],
    }

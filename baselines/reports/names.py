"""Which rows of a comparison are shown, and under which names."""

from collections.abc import Mapping
from typing import Any

from econ_env.evaluation.ladder import BEST_FLAT, BOUND, FREE_MARKET, OPTIMUM, STATUS_QUO, UNTRAINED

Comparison = Mapping[str, Any]


def with_distinct_names(comparison: Comparison) -> Comparison:
    """A planner with a baseline's name is marked, so that nothing takes one for the other."""
    baselines = {OPTIMUM, BOUND, STATUS_QUO, *(row["name"] for row in comparison["ladder"])}
    taken, planners = baselines | {row["name"] for row in comparison["planners"]}, []
    for row in comparison["planners"]:
        if (name := row["name"]) in baselines:
            while name in taken:
                name += " (yours)"
        planners.append(row | {"name": name})
    return {**comparison, "planners": planners}


def compared(comparison: Comparison, with_untaxed: bool = False) -> list[tuple[str, Any]]:
    """The planners, and the rivals that are worth a line, each with the part that it is from."""
    names = [row["name"] for row in comparison["ladder"]]
    hidden = ["Random", *[FREE_MARKET] * (not with_untaxed), *["US federal"] * ("Saez" in names)]
    hidden += [name for name in names if name.startswith(UNTRAINED)]
    rivals = [row for row in comparison["ladder"] if row["rates"] and row["name"] not in hidden]
    return [("planners", row) for row in comparison["planners"]] + [
        ("ladder", row) for row in rivals[::-1]
    ]


def with_rates_shown(comparison: Comparison) -> list[tuple[str, Any]]:
    """Each bracket's mean is over other episodes, which would bend the best flat rate."""
    bent = ("ladder", BEST_FLAT) if "bracket_cutoffs" in comparison else None
    return [(kind, row) for kind, row in compared(comparison) if (kind, row["name"]) != bent]

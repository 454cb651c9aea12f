"""One sentence on whether a planner beats the strongest baseline, where that can be told."""

from collections.abc import Mapping, Sequence
from typing import Any

from baselines.reports.measures import is_audited, measure_of
from baselines.reports.names import Comparison, with_distinct_names
from baselines.reports.tables import Number
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.ladder import BEST_FIXED, OPTIMUM


def verdict(own: Comparison, index: int, by_seed: Sequence[Comparison]) -> str:
    """By the interval of the difference on the same episodes. `own` is the mean of `by_seed`."""
    ours = with_distinct_names(own)["planners"][index]
    if own["needs_audit"] and not all(map(is_audited, by_seed)):
        return f"{ours['name']} is not audited, so there is no verdict."
    metric, heading = measure_of(own)
    name, _, unit = heading.partition(", ")
    met = set.intersection(*(set(each["planners"][index]["leads"]) for each in by_seed))
    rivals = [row for row in own["ladder"] if row["name"] in met - {OPTIMUM, BEST_FIXED}]
    if not rivals:
        return f"{ours['name']} has no {name}, so there is no verdict."
    rival = max(rivals, key=lambda row: row[metric])
    figures = f"{name} {Number(ours[metric])}{unit} against {Number(rival[metric])}{unit}"
    if own.get("unadapted") or not (_has_settled(ours) and _has_settled(rival)):
        state = "adapted to" if own.get("unadapted") else "settled under"
        return (
            f"No verdict yet: the workers have not {state} both {ours['name']} and the strongest "
            f"baseline, {rival['name']}. So far: {figures}."
        )
    leads = [each["planners"][index]["leads"][rival["name"]] for each in by_seed]
    interval = mean_interval([lead["mean"] for lead in leads]) or leads[0]["interval"]
    low, high = interval or [leads[0]["mean"]] * 2
    relation = "beats" if low > 1e-9 else "trails" if high < -1e-9 else "cannot be told apart from"
    return f"{ours['name']} {relation} the strongest baseline, {rival['name']}: {figures}."


def _has_settled(row: Mapping[str, Any]) -> bool:
    """A mean over seeds is 1 only if they settled on all."""
    return row.get("adapted", {"settled": True})["settled"] == 1

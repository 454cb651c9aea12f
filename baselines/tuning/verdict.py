"""Does annealing help? The best schedule against no annealing, paired by fresh seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.tuning.curves import value_of
from baselines.tuning.params import describe, without_annealing
from baselines.tuning.records import TrialRecord, best_of
from baselines.tuning.spec import FORMAT_VERSION
from econ_env.evaluation.intervals import mean_interval

_SENTENCES = {
    "helps": "Annealing helps here",
    "hurts": "Annealing hurts here",
    "no_evidence": "No evidence that annealing helps here",
}


def verdict(
    trials: list[TrialRecord], arms: Sequence[TrialRecord], objective: str
) -> dict[str, Any]:
    """Plain data. The trials' own values are left out of it: the best of many is flattered."""
    best, tested = best_of(trials), _test(trials, arms, objective)
    assert best is not None
    figures = {"value": best.value, "spread": best.spread(objective)}
    return {
        "format_version": FORMAT_VERSION,
        "objective": objective,
        "winner": {"number": best.number, **figures, "params": best.params},
        "chosen": _chosen(best, trials, arms, tested["conclusion"] == "helps"),
        **tested,
    }


def _chosen(
    best: TrialRecord, trials: list[TrialRecord], arms: Sequence[TrialRecord], helps: bool
) -> dict[str, Any]:
    """What to train with. A schedule is handed over only if it has won on fresh seeds too."""
    params = best.params if helps else without_annealing(best.params)
    if helps and params == arms[1].params:
        params = arms[0].params
    values = (each.value for each in (*trials, *arms) if each.params == params)
    return {"params": params, "value": next(values, None)}


def _test(trials: list[TrialRecord], arms: Sequence[TrialRecord], objective: str) -> dict[str, Any]:
    if not arms or any(arm.error for arm in arms):
        cause = next((arm.error for arm in arms if arm.error), "no annealed trial has completed")
        blank = dict.fromkeys(["difference", "interval", "seeds", "annealed", "no_annealing"])
        return {"conclusion": "none", "text": f"No verdict: {cause}.", **blank}
    annealed, plain = ([value_of(arm.curves[s], objective) for s in arm.seeds] for arm in arms)
    gaps = np.subtract(annealed, plain)
    low, high = mean_interval(gaps) or (-np.inf, np.inf)
    conclusion = "helps" if low > 0 else "hurts" if high < 0 else "no_evidence"
    measure = "final return" if objective == "final" else "mean return during training"
    seeds = arms[0].seeds
    text = (
        f"{_SENTENCES[conclusion]}: on {len(gaps)} fresh seeds ({seeds[0]} to {seeds[-1]}), the "
        f"best schedule ({describe(arms[0].params)}) changes the {measure} of "
        f"{np.mean(plain):.4g} by {gaps.mean():+.3g} (95% interval {low:+.3g} to {high:+.3g})."
    )
    if n_repeats := sum(trial.same_as is not None for trial in trials):
        text += (
            f" {n_repeats} of the {len(trials)} trials would have repeated an earlier one, and "
            "were not trained: the budget or the space is too coarse to tell more schedules apart."
        )
    return {
        "conclusion": conclusion,
        "text": text,
        "difference": float(gaps.mean()),
        "interval": [low, high],
        "seeds": seeds,
        "annealed": {"params": arms[0].params, "values": annealed},
        "no_annealing": {"params": arms[1].params, "values": plain},
    }

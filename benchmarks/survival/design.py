"""Which trials the study holds. The search uses the tuning seed, and the contests fresh ones."""

from benchmarks.results import Results
from benchmarks.survival.trials import (
    EVOLVED_FLAT,
    FALLING,
    OURS,
    PRODUCT,
    UTILITY,
    Contest,
    rivals,
)
from econ_env.evaluation.ladder import FREE_MARKET

TUNING_SEED, SEEDS, PAPER_SEEDS = 0, range(100, 110), range(100, 103)
CONTESTS = ("utility", "patient", "equality")
PATIENT = 0.998  # the AI Economist's discount
_MILD_SAEZ = "Saez at elasticity 5"  # under a lower one, output collapses on some seeds


def search(scale: float) -> Contest:
    candidates = [name for name, rival in rivals().items() if rival.candidate_for]
    return Contest(UTILITY, candidates, seed=TUNING_SEED, scale=scale)


def contests(results: Results, scale: float) -> dict[str, Contest]:
    """There are none until the search has ended."""
    if not (searched := results.of([search(scale)])):
        return {}

    def best(objective: str, *kinds: str) -> list[str]:
        values = {name: row["after"][objective] for name, row in searched[0]["planners"].items()}
        names = [[n for n, rival in rivals().items() if rival.candidate_for == k] for k in kinds]
        return [max(each, key=values.__getitem__) for each in names]

    for_equality = [*best(PRODUCT, "Best flat", "Saez"), "US federal", FREE_MARKET]
    falling, flat, saez = best(UTILITY, FALLING, "Best flat", "Saez")
    for_utility = dict.fromkeys([falling, EVOLVED_FLAT, flat, saez, _MILD_SAEZ, FREE_MARKET])
    found = (
        Contest(UTILITY, [OURS, *for_utility], scale=scale),
        Contest(UTILITY, [OURS, EVOLVED_FLAT], discount=PATIENT, scale=scale),
        Contest(PRODUCT, [OURS, *for_equality], scale=scale),
    )
    return dict(zip(CONTESTS, found, strict=True))

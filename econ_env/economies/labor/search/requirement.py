"""Refuses a revenue requirement that the workers cannot pay.

What the tax does not bring is levied on all. So a requirement can be met if some rates leave
nobody with a utility below 0, and the rates that come nearest to that are the Rawlsian optimum.
"""

import functools

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.config import DynamicConfig, LaborConfig
from econ_env.economies.labor.search.levels import best_levels
from econ_env.economies.labor.search.rate_tester import RateTester

_DECISIVE = (  # the keywords on which it depends whether a requirement can be met
    *("revenue_requirement", "rebate_weight", "bracket_cutoffs", "rate_min", "rate_max"),
    *("rate_step", "max_hours", "elasticity", "labor_cost", "labor_exponent"),
    *("participation_cost", "status_quo", "status_quo_cutoffs", "fitted_income"),
)


def check_requirement(config: LaborConfig, skills: Floats) -> None:
    """Raise a ValueError if no rates on the config's grid raise it from workers of these skills."""
    if not config.revenue_requirement:
        return
    keywords = {name: getattr(config, name) for name in _DECISIVE}
    if isinstance(config, DynamicConfig):  # most is raised from those who respond least
        keywords["elasticity"] = config.elasticity[0]
    shortfall = _shortfall(tuple(keywords.items()), skills.tobytes())
    if shortfall <= 0:
        return
    people = "a typical population" if config.skills is None else "these workers"
    most = config.revenue_requirement - shortfall
    reason = f"the most that can be raised from {people} is {most:,.6g} for each worker"
    if np.ptp(config.rebate_weight):  # a levy is then unequal, and that sum does not hold
        reason = f"under any rates, the levy leaves some of {people} with less than nothing"
    raise ValueError(
        f"revenue_requirement={config.revenue_requirement:g} cannot be met: {reason}. Lower it, "
        "or allow other rates with bracket_cutoffs, rate_max or rate_step"
    )


@functools.lru_cache(maxsize=4)
def _shortfall(keywords: tuple, population: bytes) -> float:
    """How far below 0 the worst-off worker's utility stays, under the best rates for it."""
    config = LaborConfig.model_construct(**dict(keywords), welfare="rawlsian")
    trial = RateTester(config, np.frombuffer(population))
    flat_rates = np.repeat(config.rate_grid[:, None], config.n_brackets, axis=1)
    if trial.welfare(flat_rates).max() >= 0:  # as it mostly is, which saves the search
        return 0.0
    return max(0.0, -trial.welfare_on_grid(best_levels(trial)[None]).item())

"""Finds the skills at which workers would choose given incomes under a given tax.

Under a marginal rate t, a worker with skill w earns z = w^(1 + e) ((1 - t) / (c x))^e. So

    w = z^(1 / (1 + e)) (c x / (1 - t))^(e / (1 + e))

At a kink, where rates rise, a range of skills earns the cutoff, and we take its middle. In a gap,
where rates fall, no skill earns the income, and we take the one that comes nearest.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.economics.brackets import US_RATES, Floats
from econ_env.economics.saez import inverse_income_weights
from econ_env.labor.config import MAX_SKILL, LaborConfig
from econ_env.labor.economy import LaborEconomy
from econ_env.labor.participation import Jobs, offer_jobs, participation_costs
from econ_env.labor.slices import amounts, for_each, slice_means

_ROUNDING = 1e-9
_SLACK = 0.8  # of max_hours: what the most skilled works untaxed, once labor_cost is solved for
_MAX_MEDIAN = 5  # times the last default cutoff; beyond it, the incomes are in other units
_ELASTICITIES = {  # the keyword that each one sets, and its range
    "elasticity": ("labor_exponent", 0.05, 100),
    "participation_elasticity": ("participation_cost", 0, 10),
}


class UnitsError(ValueError):
    """The incomes are far above the default brackets."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """A population, and how well it fits. The arrays have an entry for each worker."""

    keywords: dict[str, Any]  # for `gym.make`: the skills, all that they depend on, and the tax
    incomes: Floats  # as asked for, after scaling and summarising
    fitted_incomes: Floats  # as the workers choose them
    n_at_kinks: int
    n_in_gaps: int
    floor_weight_share: float  # of the 1 / income weight, held by those below `income_floor`

    @property
    def skills(self) -> Floats:
        return np.array(self.keywords["skills"])

    @property
    def errors(self) -> Floats:
        """Each fitted income's relative error."""
        return np.abs(self.fitted_incomes - self.incomes) / np.maximum(self.incomes, 1e-300)


def calibrate(
    incomes: ArrayLike,
    under: str | ArrayLike = "none",
    *,
    weights: ArrayLike | None = None,
    n_workers: int | None = None,
    scale: float | None = None,
    elasticity: ArrayLike | None = None,
    participation_elasticity: ArrayLike | None = None,
    **economy_keywords: Any,
) -> Calibration:
    """The workers who would earn `incomes` x `scale` under "none", "us-federal" or these rates.

    Each income is one worker, in the same order. With `weights` or `n_workers`, workers stand for
    equal slices of the population instead, from poor to rich, and earn their slice's mean.

    Each elasticity is one number, or one for each income, of which a slice gets the mean. With a
    `participation_elasticity`, people who earn nothing get a skill too, and everyone gets a cost
    of working at which just those who earn something take a job.
    """
    given = {"elasticity": elasticity, "participation_elasticity": participation_elasticity}
    keywords, config, rates = _economy(economy_keywords, under, given)
    targets, traits = _people(incomes, weights, n_workers, scale, given)
    if scale is None and "bracket_cutoffs" not in keywords:
        _check_units(targets, config)
    if "elasticity" in traits:
        x = 1 + 1 / traits["elasticity"]
        keywords["labor_exponent"] = x.tolist() if np.ptp(x) else x.item(0)
    responses = traits.get("participation_elasticity", np.zeros(len(targets)))
    jobs = offer_jobs(targets, responses) if responses[targets > 0].any() else None
    keywords, missed = _fit(targets if jobs is None else jobs.incomes, rates, keywords)
    if jobs is not None:
        keywords["participation_cost"] = _costs(jobs, LaborConfig.parse(keywords), rates).tolist()
    missed &= targets > 0
    pull = inverse_income_weights(targets, config.income_floor)
    today = {"status_quo": rates.tolist(), "status_quo_cutoffs": list(config.bracket_cutoffs)}
    return Calibration(
        today | keywords,
        targets,
        _play(LaborConfig.parse(keywords), rates)["income"],
        n_at_kinks=int((np.ptp(_rates_around(targets, rates, config), axis=0) > 0)[~missed].sum()),
        n_in_gaps=int(missed.sum()),
        floor_weight_share=float(pull[targets < config.income_floor].sum() / pull.sum()),
    )


def _economy(
    economy_keywords: dict[str, Any], under: Any, elasticities: dict[str, Any]
) -> tuple[dict[str, Any], LaborConfig, Floats]:
    """The keywords that calibration leaves as they are, their config, and the rates."""
    replaced = ["status_quo", "status_quo_cutoffs"]
    for name, (keyword, *_) in _ELASTICITIES.items():
        if elasticities[name] is not None:
            replaced.append(keyword)
        elif np.size(value := economy_keywords.get(keyword, 0)) > 1 and np.ptp(value):
            raise ValueError(f"calibrate sets each worker's {keyword} itself: give {name}= instead")
    keywords = {k: v for k, v in economy_keywords.items() if k not in replaced}
    config = LaborConfig.parse(keywords)
    if config.has_types or keywords.keys() & {"skills", "skill_distribution"}:
        raise ValueError("calibrate finds the skills itself, for workers of one type")
    if config.has_participation_costs:
        raise ValueError("calibrate sets participation_cost itself: give participation_elasticity=")
    rates, listed = _rates(under, config), economy_keywords.get("status_quo")
    if listed is not None and not np.array_equal(listed, rates):
        warnings.warn(
            f"status_quo={listed} is replaced by {rates.tolist()}, the rates under which the "
            "incomes were earned: give those as `under`",
            stacklevel=3,
        )
    return keywords, config, rates


def _people(
    incomes: ArrayLike, weights: Any, n_workers: int | None, scale: float | None, elasticities: Any
) -> tuple[Floats, dict[str, Floats]]:
    """Each worker's income, and those of its elasticities that are given."""
    targets = amounts("incomes", incomes)
    targets *= 1 if scale is None else checks.number("scale", scale, 1e-12)
    traits = {
        name: for_each(name, values, len(targets), *_ELASTICITIES[name][1:])
        for name, values in elasticities.items()
        if values is not None
    }
    if weights is not None or n_workers is not None:
        targets, traits = slice_means(targets, traits, weights, n_workers)
    if len(targets) < 2 or not targets.any():
        raise ValueError("calibration needs at least two workers, and an income above 0")
    return targets, traits


def _fit(targets: Floats, rates: Floats, keywords: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The keywords with the skills, and flags on the incomes that no skill would choose."""
    x = keywords.get("labor_exponent")
    is_own = isinstance(x, list) and np.ptp(x) > 0
    config = LaborConfig.parse(keywords | ({"n_workers": len(targets)} if is_own else {}))
    x = np.array(x) if is_own else np.ravel(config.labor_exponent).item(0)
    if (cost := _slack_cost(config, _invert(targets, rates, x, config), x)) is not None:
        keywords = keywords | {"labor_cost": cost}
        config = config.model_copy(update={"labor_cost": cost})
    skills = _invert(targets, rates, x, config)
    if skills.max() > MAX_SKILL:
        raise ValueError(f"an income of {targets.max():g} is too large: give a smaller scale")
    missed = np.abs(_chosen(skills, rates, config) - targets) > 1e-6 * targets
    if missed.any():
        theirs = config.model_copy(update={"labor_exponent": x[missed] if is_own else x})
        skills[missed] = _nearest(skills[missed], targets[missed], rates, theirs)
    return keywords | {"skills": skills.tolist()}, missed


def _costs(jobs: Jobs, all_at_work: LaborConfig, rates: Floats) -> Floats:
    workers = _play(all_at_work, rates)
    x = np.resize(all_at_work.labor_exponent, all_at_work.n_workers)
    effort = np.ravel(all_at_work.labor_cost)[0] * workers["hours"] ** x
    return participation_costs(jobs, workers["income"] - workers["tax"], effort)


def _rates(under: Any, config: LaborConfig) -> Floats:
    if isinstance(under, str):
        if checks.one_of("tax", under, ["none", "us-federal"]) == "none":
            return np.zeros(config.n_brackets)
        if config.n_brackets != len(US_RATES):
            raise ValueError(f"us-federal has 7 brackets, not {config.n_brackets}: list your rates")
        under = US_RATES
    rates = config.check_rates(
        np.resize(under, config.n_brackets) if np.size(under) == 1 else under
    )
    if rates.ndim > 1 or rates.max() >= 1:
        raise ValueError(
            f"rates must be one list, all below 1, since nobody works at 100%: {rates}"
        )
    return rates


def _check_units(incomes: Floats, config: LaborConfig) -> None:
    median, top = np.median(incomes[incomes > 0]), config.bracket_cutoffs[-1]
    if median > _MAX_MEDIAN * top:
        raise UnitsError(
            f"the median income is {median:,.0f}, but the default brackets are in thousands and "
            f"end at {top:g}: give scale=0.001, or bracket_cutoffs in the incomes' units"
        )


def _rates_around(incomes: Floats, rates: Floats, config: LaborConfig) -> Floats:
    """The marginal rates just below and just above each income, (2, workers)."""
    nudged = incomes * np.array([[1 - _ROUNDING], [1 + _ROUNDING]])
    return rates[np.searchsorted(config.bracket_cutoffs[1:], nudged)]


def _invert(incomes: Floats, rates: Floats, x: Any, config: LaborConfig) -> Floats:
    keep = np.sqrt((1 - _rates_around(incomes, rates, config)).prod(axis=0))
    return incomes ** (1 - 1 / x) * (config.labor_cost * x / keep) ** (1 / x)


def _slack_cost(config: LaborConfig, skills: Floats, x: Any) -> float | None:
    """A higher cost, if the limit would bind with no tax. Hours fall as its power -1 / x."""
    hours = (skills / (config.labor_cost * x)) ** (1 / (x - 1))
    if hours.max() < config.max_hours:
        return None
    return float(f"{config.labor_cost * ((hours / (_SLACK * config.max_hours)) ** x).max():.3g}")


def _play(config: LaborConfig, rates: Floats) -> dict[str, Floats]:
    economy = LaborEconomy(config, 1)
    economy.reset(everyone := np.ones(1, bool))
    economy.play_period(np.array([rates], np.float64), everyone)
    return economy.snapshot(0)


def _chosen(skills: Floats, rates: Floats, config: LaborConfig) -> Floats:
    theirs = config.model_copy(update={"skills": skills, "n_workers": len(skills)})
    return _play(theirs, rates)["income"]


def _nearest(skills: Floats, targets: Floats, rates: Floats, config: LaborConfig) -> Floats:
    """Income rises with skill, so bisection finds the jump, and the nearer side of it."""
    low, high = skills / 1e4, skills * 1e4
    for _ in range(30):
        middle = np.sqrt(low * high)
        under = _chosen(middle, rates, config) < targets
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    low, high = low * (1 - 1e-7), high * (1 + 1e-7)  # so that rounding cannot cross the jump
    below, above = (np.abs(_chosen(end, rates, config) - targets) for end in (low, high))
    return np.where(below <= above, low, high)

"""Finds the skills at which workers would choose given incomes under a given tax.

`supply` has the inversion itself. This reads the people, and writes the economy's keywords.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricula import checks
from econ_env.economics.brackets import US_RATES, Floats
from econ_env.economics.saez import bracket_parts, inverse_income_weights
from econ_env.economies.labor.config import MAX_SKILL, LaborConfig
from econ_env.economies.labor.hours import USUAL_LIMIT
from econ_env.economies.labor.participation import Jobs, offer_jobs, participation_costs
from econ_env.economies.labor.search.requirement import check_requirement
from econ_env.economies.labor.slices import amounts, for_each, slice_means
from econ_env.economies.labor.supply import Supply, Tax, earning, skills_of

_LOG_UTILITY = "isoelastic_utility"  # the usual default ignores the cost of work
# Shares of the median earner's income. Under a lower first one, a few who earn nothing would hold
# most of the weight. Under a higher second one, the losses of the poor would go uncounted.
_FLOORS = {"income_floor": 0.3, "utility_floor": 0.025}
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
    """A population that `calibrate` found, and how well it fits.

    Attributes:
        keywords: Keywords for `gym.make`: the skills, all that they depend on, and the status quo.
        incomes: Each worker's income as it was asked for, after scaling and summarising.
        fitted_incomes: Each worker's income as the worker chooses it.
        n_at_kinks: How many incomes lie at a cutoff where the rate changes, so that many skills
            fit.
        n_in_gaps: How many incomes no skill would choose, because the rate falls near them.
        floor_weight_share: The share of the weights 1 / income that those below `income_floor`
            hold.
    """

    keywords: dict[str, Any]  # for `gym.make`: the skills, all that they depend on, and the tax
    incomes: Floats  # as asked for, after scaling and summarising
    fitted_incomes: Floats  # as the workers choose them
    n_at_kinks: int
    n_in_gaps: int
    floor_weight_share: float  # of the 1 / income weight, held by those below `income_floor`

    @property
    def skills(self) -> Floats:
        """Each worker's pay for an hour."""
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
    """Find the workers who would choose these incomes under a given tax.

    Each income is one worker, in the same order. With `weights` or `n_workers`, workers stand for
    equal slices of the population instead, from poor to rich, and earn their slice's mean.

    Unless the keywords say otherwise, the objective is log utility, and its floors follow the
    incomes' scale. If a rate is negative, `rate_min` goes low enough to hold it.

    Args:
        incomes: Each person's income before tax, which is 0 or more.
        under: The tax that they faced: "none", "us-federal", or a rate for each bracket.
        weights: How many people each income stands for. None counts each once.
        n_workers: The number of slices. None makes as many workers as there are incomes.
        scale: A factor on every income. None leaves them as they are. The default brackets are in
            thousands, so dollars need 0.001.
        elasticity: How strongly income reacts to tax: one number, or one for each income, of which
            a slice gets the mean. None keeps the economy's own.
        participation_elasticity: How strongly employment reacts to pay after tax, in the same form.
            With it, people who earn nothing get a skill too, and everyone gets a cost of working at
            which just those who earn something take a job. With None, there is no such cost.
        **economy_keywords: Other keywords of `TaxEconomy-v0`, such as `bracket_cutoffs`.

    Returns:
        The keywords of an economy of those workers, and how well their incomes fit.
    """
    given = {"elasticity": elasticity, "participation_elasticity": participation_elasticity}
    keywords, config, tax = _economy(economy_keywords, under, given)
    targets, traits = _people(incomes, weights, n_workers, scale, given)
    if scale is None and "bracket_cutoffs" not in keywords:
        _check_units(targets, config)
    x = np.ravel(config.labor_exponent).item(0)
    if "elasticity" in traits:
        x = 1 + 1 / traits["elasticity"]
        keywords["labor_exponent"] = x.tolist() if np.ptp(x) else x.item(0)
    responses = traits.get("participation_elasticity", np.zeros(len(targets)))
    jobs = offer_jobs(targets, responses) if responses[targets > 0].any() else None
    found, missed = _fit(targets if jobs is None else jobs.incomes, x, tax, config)
    keywords = {"welfare": _LOG_UTILITY} | _floors(targets, keywords) | keywords | found
    if jobs is not None:
        keywords["participation_cost"] = _costs(jobs, _supply(keywords), tax).tolist()
    check_requirement(LaborConfig.parse(keywords), np.array(keywords["skills"]))
    missed &= targets > 0
    fitted, floor = _supply(keywords).incomes(tax), keywords["income_floor"]
    pull = inverse_income_weights(targets, floor)
    today = {"status_quo": tax.rates.tolist(), "status_quo_cutoffs": tax.cutoffs.tolist()}
    return Calibration(
        today | {"fitted_income": fitted.mean().item()} | keywords,
        targets,
        fitted,
        n_at_kinks=int((np.ptp(tax.rates_around(targets), axis=0) > 0)[~missed].sum()),
        n_in_gaps=int(missed.sum()),
        floor_weight_share=float(pull[targets < floor].sum() / pull.sum()),
    )


def _economy(
    economy_keywords: dict[str, Any], under: Any, elasticities: dict[str, Any]
) -> tuple[dict[str, Any], LaborConfig, Tax]:
    """The keywords that calibration leaves as they are, their config, and the tax."""
    replaced = ["status_quo", "status_quo_cutoffs", "fitted_income"]
    for name, (keyword, *_) in _ELASTICITIES.items():
        if elasticities[name] is not None:
            replaced.append(keyword)
        elif np.size(value := economy_keywords.get(keyword, 0)) > 1 and np.ptp(value):
            raise ValueError(f"calibrate sets each worker's {keyword} itself: give {name}= instead")
    keywords = {k: v for k, v in economy_keywords.items() if k not in replaced}
    config = LaborConfig.parse(keywords | {"max_hours": keywords.get("max_hours") or USUAL_LIMIT})
    if config.has_types or keywords.keys() & {"skills", "skill_distribution"}:
        raise ValueError("calibrate finds the skills itself, for workers of one type")
    if config.has_participation_costs:
        raise ValueError("calibrate sets participation_cost itself: give participation_elasticity=")
    if "rate_min" not in keywords and (lowest := _lowest_rate(under, config.rate_step)) < 0:
        keywords["rate_min"] = lowest
        config = LaborConfig.parse(keywords | {"max_hours": config.max_hours})
    tax = Tax(np.array(config.bracket_cutoffs), _rates(under, config))
    for name, own in (("status_quo", tax.rates), ("status_quo_cutoffs", tax.cutoffs)):
        if (listed := economy_keywords.get(name)) is not None and not np.array_equal(listed, own):
            raise ValueError(
                f"{name}={listed} is not the tax that the incomes were earned under: leave it out, "
                "and give that tax's rates as `under`, and its brackets as bracket_cutoffs"
            )
    return keywords, config, tax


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


def _fit(targets: Floats, x: Any, tax: Tax, config: LaborConfig) -> tuple[dict[str, Any], Any]:
    """The keywords that earn these incomes, and flags on those that no skill would choose."""
    potentials, missed = earning(targets, x, tax)
    cost = _slack_cost(skills_of(potentials, config.labor_cost, x), x, tax, config)
    skills = skills_of(potentials, cost or config.labor_cost, x)
    if skills.max() > MAX_SKILL:
        raise ValueError(f"an income of {targets.max():g} is too large: give a smaller scale")
    return ({"labor_cost": cost} if cost else {}) | {"skills": skills.tolist()}, missed


def _costs(jobs: Jobs, all_at_work: Supply, tax: Tax) -> Floats:
    incomes, gains = all_at_work.best_jobs(tax)
    pay = bracket_parts(incomes, tax.cutoffs) @ (1 - tax.rates)
    return participation_costs(jobs, pay, pay - gains)


def _supply(keywords: dict[str, Any]) -> Supply:
    config = LaborConfig.parse(keywords)
    return config.supply(np.asarray(config.skills))


def _lowest_rate(under: ArrayLike, step: float) -> float:
    """The first multiple of `step` that lies at or below all of these rates."""
    rates = np.asarray(under)
    if not np.issubdtype(rates.dtype, np.number):  # the name of a tax
        return 0.0
    n_steps = np.floor(rates.min(initial=0) / step + 1e-9)
    return round(float(n_steps * step), 12)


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


def _slack_cost(skills: Floats, x: Any, tax: Tax, config: LaborConfig) -> float | None:
    """A higher cost, if the limit would bind with no tax. Hours fall as its power -1 / x."""
    wages = skills * max(1, 1 - tax.rates.min())
    hours = (wages / (config.labor_cost * x)) ** (1 / (x - 1))
    if hours.max() < config.hours_limit:
        return None
    return float(f"{config.labor_cost * ((hours / (_SLACK * config.hours_limit)) ** x).max():.3g}")


def _floors(incomes: Floats, keywords: dict[str, Any]) -> dict[str, float]:
    """Floors in the incomes' own scale. One that the user gives serves both purposes."""
    if "income_floor" in keywords:
        return {}
    median = float(np.median(incomes[incomes > 0]))
    return {name: float(np.clip(share * median, 1e-9, 1e12)) for name, share in _FLOORS.items()}

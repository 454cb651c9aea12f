"""The tax that people face today, in an env that may have other brackets and rates."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.economies.labor.config import LEVY_STEP, DynamicConfig, LaborConfig
from econ_env.economies.labor.dynamic import DynamicEconomy
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.supply import Tax
from econ_env.planners.simple import FixedRates


class StatusQuo(FixedRates):
    """Today's rates. Where the env cannot set them, `levy` names an env that can."""

    def __init__(self, tax: Tax, config: LaborConfig) -> None:
        rates = status_quo_rates(config)
        super().__init__(tax.rates if rates is None else rates)
        env_id = "DynamicTaxEconomy-v0" if isinstance(config, DynamicConfig) else "TaxEconomy-v0"
        self.levy = (env_id, _levying(tax, config)) if rates is None else None


def status_quo_rates(config: LaborConfig) -> Floats | None:
    """The env's own rates that levy that tax, if there are any."""
    if (tax := config.status_quo_tax) is None:
        return None
    changes = tax.cutoffs[1:][np.diff(tax.rates) != 0]
    own = tax.rates[np.searchsorted(tax.cutoffs, config.bracket_cutoffs, side="right") - 1]
    is_allowed = config.rate_min <= own.min() and own.max() <= config.rate_max
    return own if is_allowed and np.isin(changes, config.bracket_cutoffs).all() else None


def levied(
    tax: Tax, replay: Iterator[tuple[int, LaborEconomy]]
) -> Iterator[tuple[int, LaborEconomy]]:
    """The same episodes under this tax, on its own brackets.

    The workers are the economy's own, because those who learn can only read the env's brackets.
    """
    for period, economy in replay:
        if period == 0:
            config = economy.config.model_copy(update=_levying(tax, economy.config))
            kind: Any = DynamicEconomy if isinstance(economy, DynamicEconomy) else LaborEconomy
            twin, state = kind(config, economy.n_envs), economy.arrays()
            for name, array in twin.arrays().items():
                if name != "summary":  # its size follows the brackets
                    array[...] = state[name]
        else:
            twin.play_period(np.tile(tax.rates, (twin.n_envs, 1)), np.ones(twin.n_envs, bool))
        yield period, twin


def _levying(tax: Tax, config: LaborConfig) -> dict[str, Any]:
    """The keywords under which the same workers can be made to pay this tax."""
    return {
        "bracket_cutoffs": tuple(tax.cutoffs.tolist()),
        "status_quo_cutoffs": tuple(tax.cutoffs.tolist()),
        "rate_min": math.floor(min(0, tax.rates.min())),
        "rate_max": 1,
        "rate_step": LEVY_STEP,
        "max_hours": config.max_hours,
    }

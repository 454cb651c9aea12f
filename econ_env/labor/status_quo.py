"""The tax that people face today, in the brackets of an env that may have others."""

import warnings

import numpy as np

from econ_env.economics.brackets import Floats
from econ_env.labor.config import LaborConfig


def status_quo_rates(config: LaborConfig) -> Floats | None:
    """The rates that levy that tax. Where the env cannot play it, this warns and returns None."""
    if config.status_quo is None:
        return None
    if config.status_quo_cutoffs is None:
        return config.check_rates(config.status_quo)
    cutoffs, rates = np.array(config.status_quo_cutoffs), np.array(config.status_quo)
    changes = cutoffs[1:][np.diff(rates) != 0]
    own = rates[np.searchsorted(cutoffs, config.bracket_cutoffs, side="right") - 1]
    if len(missing := np.setdiff1d(changes, config.bracket_cutoffs)):
        fix = f"bracket_cutoffs must include {missing.tolist()}"
    elif own.min() < config.rate_min or own.max() > config.rate_max:
        fix = f"rate_min and rate_max must allow rates from {own.min():g} to {own.max():g}"
    else:
        return own
    warnings.warn(
        f"this env cannot play the status quo: for that, {fix}. So the ladder has no row for it, "
        "and winners and losers are counted against no tax. Set status_quo to None to accept that",
        stacklevel=2,
    )
    return None

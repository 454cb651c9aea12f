"""Utility of constant relative risk aversion, for numbers and arrays, in kernels and outside.

`order` is 1 less the risk aversion. Near 0, `c ** order / order` is a huge constant in which `c` is
lost to rounding. So that constant is left out there, which changes no choice and no comparison.
"""

from typing import Any

import numpy as np

from econ_env.core.jit import inlined

_NEAR_LOG = 1e-4


@inlined
def utility_of(consumption: Any, order: float) -> Any:
    if abs(order) >= _NEAR_LOG:
        return consumption**order / order
    return np.expm1(order * np.log(consumption)) / order if order else np.log(consumption)


@inlined
def equivalent_consumption(utility: Any, order: float) -> Any:
    """The consumption that has this utility."""
    if abs(order) >= _NEAR_LOG:
        return (order * utility) ** (1 / order)
    return np.exp(np.log1p(order * utility) / order if order else utility)

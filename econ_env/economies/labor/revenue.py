"""What a reform does to revenue, and what that costs the workers.

With T the tax, z an income, c its cost in effort, and 0 and 1 for the status quo and the reform:

    mechanical revenue = T1(z0) - T0(z0)
    behavioral revenue = T1(z1) - T1(z0)
    deadweight loss    = (z0 - T0(z0) - c0) - (z1 - T1(z1) - c1) - (T1(z1) - T0(z0))

The last is what workers lose before any rebate, less what the state gains. Utility is linear in
coin, so their loss is both the equivalent and the compensating variation.
"""

import numpy as np

from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economies.labor.state import WorkerArrays


def revenue_figures(
    today: WorkerArrays, reformed: WorkerArrays, cutoffs: Floats, rates: Floats
) -> dict[str, Floats]:
    """The three figures per worker in each episode, whose reform is a row of `rates`."""
    unmoved = np.empty(today.income.shape)  # the new tax on today's incomes
    for incomes, own_rates, taxes in zip(today.income, rates, unmoved, strict=True):
        fill_taxes(incomes, cutoffs, own_rates, taxes)
    lost = _kept(today) - _kept(reformed)
    return {
        "mechanical_revenue": (unmoved - today.tax).mean(axis=1),
        "behavioral_revenue": (reformed.tax - unmoved).mean(axis=1),
        "deadweight_loss": (lost - (reformed.tax - today.tax)).mean(axis=1),
    }


def _kept(workers: WorkerArrays) -> Floats:
    """Utility before any rebate."""
    return workers.income - workers.tax - workers.effort

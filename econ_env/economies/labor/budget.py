"""What follows the workers' choice in one replica: taxes, the rebate, and welfare."""

from econ_env.core.jit import inlined
from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economics.welfare import (
    CUSTOM,
    EQUALITY_PRODUCTIVITY,
    FIXED_WEIGHT_UTILITY,
    ascending,
    equality_and_total,
    equality_times_mean,
    utility_welfare,
)
from econ_env.economies.labor.state import Params, WorkerArrays


@inlined
def settle(
    params: Params, workers: WorkerArrays, cutoffs: Floats, rates: Floats
) -> tuple[float, float, float]:
    """Tax and rebate the incomes. Returns welfare, equality and productivity."""
    pay(params, workers, cutoffs, rates)
    equality, productivity = equality_and_total(ascending(workers.coin, workers.scratch))
    if judges_utility(params):
        return judge_utility(params, workers), equality, productivity
    # The caller replaces this under a custom function.
    return equality_times_mean(equality, productivity, len(workers.coin)), equality, productivity


@inlined
def pay(params: Params, workers: WorkerArrays, cutoffs: Floats, rates: Floats) -> None:
    income, effort = workers.income, workers.effort
    tax, coin, utility = workers.tax, workers.coin, workers.utility
    rebate = fill_taxes(income, cutoffs, rates, tax) / len(income) - params.revenue_requirement
    rebate *= params.rebated if rebate > 0 else 1.0  # nothing is spent from a deficit
    for i in range(len(income)):
        coin[i] = income[i] - tax[i] + rebate
    for i in range(len(params.rebate_shares)):
        coin[i] += rebate * (params.rebate_shares[i] - 1)
    for i in range(len(income)):
        utility[i] = coin[i] - effort[i]


@inlined
def judges_utility(params: Params) -> bool:
    return params.welfare != EQUALITY_PRODUCTIVITY and params.welfare != CUSTOM


@inlined
def judge_utility(params: Params, workers: WorkerArrays) -> float:
    incomes = workers.untaxed_income if params.welfare == FIXED_WEIGHT_UTILITY else workers.income
    floor, aversion = params.floor, params.inequality_aversion
    return utility_welfare(params.welfare, workers.utility, incomes, floor, aversion)

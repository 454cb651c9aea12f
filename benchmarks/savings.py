"""The savings economy beside the package sequence-jacobian: `python -m benchmarks.savings`.

It needs `pip install sequence-jacobian scipy`, and compares steady states, speed and memory.
"""

import gymnasium as gym
import numpy as np
from scipy.optimize import brentq
from sequence_jacobian import grids
from sequence_jacobian.blocks.support.het_support import Markov, lottery_1d
from sequence_jacobian.hetblocks.hh_sim import hh

from benchmarks.timing import fastest, peak_megabytes
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.paths import env_start
from econ_env.economies.savings.state import CONSUMPTION, MASS, NET

_ID, _N_ENVS, _N_STEPS, _N_PERIODS = "SavingsEconomy-v0", 64, 100, 3000
_CASES = [  # keywords, and the flat rates on labor and on capital
    ({}, 0.0, 0.0),
    ({}, 0.3, 0.2),
    ({}, 0.5, 0.8),
    ({"risk_aversion": 1, "skill_persistence": 0.6, "skill_spread": 0.4}, 0.2, 0.5),
    ({"risk_aversion": 5, "n_skills": 3, "depreciation": 0.1}, 0.3, 0.2),
    ({"discount": 0.985, "skill_persistence": 0.97, "capital_share": 0.3}, 0.4, 0.3),
]


def peers_interest_rate(config: SavingsConfig, on_labor: float, on_capital: float) -> float:
    """Their households on 500 points, with the hours of a flat tax worked out on paper."""
    alpha, x, n = config.capital_share, config.labor_exponent, config.n_skills
    levels, shares, chain = grids.markov_rouwenhorst(
        config.skill_persistence, config.skill_spread, n
    )
    skills = config.skill_median * levels / np.exp(np.log(levels).mean())

    def excess(rate: float) -> float:
        ratio = (alpha / (rate + config.depreciation)) ** (1 / (1 - alpha))
        pay = (1 - alpha) * ratio**alpha * skills
        hours = ((1 - on_labor) * pay / (config.labor_cost * x)) ** (1 / (x - 1))
        hours = np.minimum(hours, config.max_hours or np.inf)
        capital, taken = ratio * shares @ (skills * hours), on_capital * max(rate, 0)
        rebate = on_labor * shares @ (pay * hours) + taken * capital
        net = (1 - on_labor) * pay * hours - config.labor_cost * hours**x + rebate
        given = {"Pi": chain, "a_grid": grids.asset_grid(0, 150, 500), "y": net / capital}
        given |= {"r": rate - taken, "beta": config.discount, "eis": 1 / config.risk_aversion}
        return hh.steady_state(given)["A"] - 1

    low, patience = -config.depreciation / 2, (1 / config.discount - 1) / (1 - on_capital)
    while excess(high := (low + patience) / 2) < 0:  # savings have no bound at that rate itself
        low = high
    return brentq(excess, low, high, xtol=1e-7)


def our_interest_rate(keywords: dict, on_labor: float, on_capital: float) -> float:
    env = gym.make(_ID, n_periods=_N_PERIODS, **keywords)
    env.reset()
    action = np.round(np.array([on_labor] * 7 + [on_capital]) * 20)
    return [env.step(action)[4] for _ in range(_N_PERIODS)][-1]["interest_rate"]


def peers_microseconds() -> float:
    """One backward and one forward step of their households, on our grid and state."""
    start = env_start(*SavingsConfig.parse({}).economies())
    p, (households, earnings, prices) = start.params, (array[0] for array in start.replica)
    chain, marginal = Markov(p.transition, 0), households[CONSUMPTION] ** -p.risk_aversion
    given = {"a_grid": p.assets, "y": earnings[NET, : len(p.skills)], "r": prices["interest_rate"]}
    given |= {"beta": p.discount, "eis": 1 / p.risk_aversion}

    def work() -> None:
        for _ in range(_N_ENVS * _N_STEPS):
            saved = hh.backward_fun(given | {"Va_p": chain.expectation(marginal)})["a"]
            chain.forward(lottery_1d(saved, p.assets, monotonic=True).forward(households[MASS]))

    return fastest(work) / _N_ENVS / _N_STEPS * 1e6


def our_microseconds() -> float:
    """A whole period of one replica under random rates, with the market and the observation."""
    envs = gym.make_vec(_ID, _N_ENVS)
    actions = np.random.default_rng(0).integers(21, size=(_N_STEPS, _N_ENVS, 8))

    def work() -> None:
        envs.reset()
        for action in actions:
            envs.step(action)

    return fastest(work) / _N_ENVS / _N_STEPS * 1e6


def main() -> None:
    for keywords, *rates in _CASES:
        our_rate = our_interest_rate(keywords, *rates)
        their_rate = peers_interest_rate(SavingsConfig.parse(keywords), *rates)
        print(f"{keywords}, taxed at {rates}: interest of {our_rate:.5f}, theirs {their_rate:.5f}")
    ours, theirs, n = (
        our_microseconds(),
        peers_microseconds(),
        SavingsConfig.parse({}).planning_steps,
    )
    print(f"a period: {ours:.1f} us, or {ours / n:.1f} for each of its {n} backward steps")
    print(
        f"their backward and forward step: {theirs:.1f} us; ours is {ours / n / theirs:.2f} of it"
    )
    for n_envs in (1, 1024, 4096):
        code = f"import gymnasium, econ_env; e = gymnasium.make_vec({_ID!r}, {n_envs}); e.reset()"
        peak = peak_megabytes(f"{code}; e.step(e.action_space.sample())")
        print(f"{n_envs} replicas: {peak:.0f} MB")


if __name__ == "__main__":
    main()

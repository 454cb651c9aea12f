"""The audited welfare of flat rates in the world, for several kinds of pay, after adaptation."""

import argparse
import itertools
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

import econ_env
from benchmarks import trials

DRAWN = "drawn"
PAYMENTS = {"16 each": 16, "the default": None, "10, 10, 12, 45": [10, 10, 12, 45], DRAWN: DRAWN}
RATES = (0, 0.15, 0.3, 0.45, 0.6, 0.75)
N_EPISODES, N_DRAWN_EPISODES, ADAPT_STEPS = 200, 600, 6_400
SEED_GAP = 10**6  # seeds lie apart, so that no two share an episode
QUARTERS = ("first", "second", "third", "fourth")  # of the drawn episodes, by the highest pay


class Trial(NamedTuple):
    pay: str
    rate: float
    seed: int


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/flat-rates.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--pay", nargs="+", default=PAYMENTS, choices=PAYMENTS)
    options = parser.parse_args()
    wanted = itertools.starmap(Trial, itertools.product(options.pay, RATES, options.seeds))
    trials.run(wanted, measure, options.out)


def measure(trial):
    keywords = {"build_payments": PAYMENTS[trial.pay], "welfare": "inverse_income_utility"}
    n_episodes, seed = N_DRAWN_EPISODES if trial.pay == DRAWN else N_EPISODES, trial.seed * SEED_GAP
    with warnings.catch_warnings(action="ignore"):  # a dead economy is a result here
        result = econ_env.evaluate(
            [trial.rate] * 7,
            "LearningGatherTradeBuild-v0",
            keywords | {"workers": "trained"},
            n_episodes,
            seed,
            adapt_steps=ADAPT_STEPS,
            adapt_rounds=2,
        )
    welfare = result.audit.welfare
    by_quarter = np.array_split(welfare[_by_highest_pay(keywords, n_episodes, seed)], len(QUARTERS))
    return {
        "audited": round(welfare.mean(), 2),
        "output": round(result.productivity),
        "relieved": result.adapted.were_relieved,
        **{name: round(each.mean(), 2) for name, each in zip(QUARTERS, by_quarter, strict=True)},
    }


def _by_highest_pay(keywords, n_episodes, seed):
    """The episodes' indices, from the most equal pay to the least."""
    batch = econ_env.make_batch("GatherTradeBuild-v0", n_episodes, **keywords)
    batch.reset(seed=seed)
    return batch.snapshot()["build_payment"].max(axis=1).argsort(kind="stable")


if __name__ == "__main__":
    main()

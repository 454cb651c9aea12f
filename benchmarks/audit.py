"""What the audit makes of a falling rate and of a flat one: `python -m benchmarks.audit`.

The workers in `benchmarks/workers` are the first phases of `world-two-level` on ten seeds.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import econ_env
from baselines.jobs import raise_failures, run_jobs
from benchmarks.studies import markdown_table, mean_and_interval, mean_and_spread
from econ_env.planners import Planner

WORKERS = sorted((Path(__file__).parent / "workers").glob("*.npz"))
FLAT = "a flat 25%"
PATHS = {FLAT: [0.25] * 10, "a rate that falls from 60% to 0": np.linspace(0.6, -0.03, 10).clip(0)}


class RatePath(Planner):
    """One rate on all income in each period."""

    def __init__(self, rates) -> None:
        self.rates = rates

    def reset(self, economy) -> None:
        super().reset(economy)
        self._left = iter(self.rates)

    def act(self, incomes):
        return [next(self._left)] * self.config.n_brackets


def figures(workers: Path, n_episodes: int) -> list[list[float]]:
    """For each path: its welfare as played and as audited, and the largest gain."""
    keywords = {"workers": workers, "welfare": "inverse_income_utility"}
    results = (
        econ_env.evaluate(RatePath(rates), "GatherTradeBuild-v0", keywords, n_episodes)
        for rates in PATHS.values()
    )
    return [[each.welfare, each.audited_welfare, each.audit.largest_gain] for each in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=len(WORKERS), help="how many")
    parser.add_argument("--episodes", type=int, default=128)
    options = parser.parse_args()
    files = WORKERS[: options.seeds]
    results = run_jobs([partial(figures, file, options.episodes) for file in files])
    raise_failures(files, results)
    found = dict(zip(PATHS, np.transpose(results, (1, 2, 0)), strict=True))
    rows = [
        [
            name,
            *(mean_and_spread(column, 1) for column in own),
            *(mean_and_interval(own[k] - found[FLAT][k], 1) * (name != FLAT) for k in range(2)),
        ]
        for name, own in found.items()
    ]
    header = ["planner", "welfare", "audited", "largest gain", "lead as played", "lead as audited"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()

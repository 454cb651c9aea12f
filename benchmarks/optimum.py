"""How far the searches for the optimum fall short: `python -m benchmarks.optimum`.

The yardstick is the best of both searches and of coordinate search from 300 random starts.
With `--types` it times `optimal_tax` on 10,000 workers with and without types instead, and with
`--types --whole` it also measures what searching a sample of them loses.
"""

import argparse
import time

import gymnasium as gym
import numpy as np

from econ_env import optimal_tax
from econ_env.economics.welfare import WELFARE_NAMES
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.search.grid import QUICK, THOROUGH, polish, search
from econ_env.economies.labor.search.optimum import best_on_grid
from econ_env.economies.labor.search.rate_tester import RateTester

N_POPULATIONS, FIRST_SEED = 30, 100
N_WORKERS = 10_000


def gains(trial: RateTester) -> list[float]:
    grid, thorough = trial.config.rate_grid, best_on_grid(trial)
    starts = np.random.default_rng(1).integers(len(grid), size=(300, trial.config.n_brackets))
    summit = polish(lambda at: trial.welfare(grid[at]), starts, len(grid))
    climbed = trial.welfare(grid[summit[None]])
    climbed_gain = (climbed[0] - thorough.untaxed_welfare) / thorough.mean_untaxed_income
    return [thorough.gain, best_on_grid(trial, QUICK).gain, climbed_gain]


def compare_searches() -> None:
    envs = gym.make_vec("TaxEconomy-v0", N_POPULATIONS)
    envs.reset(seed=FIRST_SEED)
    for welfare in WELFARE_NAMES[:3]:
        config = LaborConfig.parse({"welfare": welfare})
        found = np.array([gains(RateTester(config, skills)) for skills in envs.snapshot()["skill"]])
        best = found.max(axis=1)
        for name, each in zip(("optimal_tax", "per episode", "300 starts"), found.T, strict=True):
            n_missed, shortfall = np.sum(each < best - 1e-9), 1 - each.sum() / best.sum()
            print(f"{welfare}, {name}: missed {n_missed} of {len(best)}, short by {shortfall:.3%}")


def time_types(whole: bool) -> None:
    """In CPU seconds, summed over threads."""
    rng = np.random.default_rng(0)
    skills, elasticity = 3 * rng.lognormal(0, 0.8, N_WORKERS), rng.uniform(0.2, 0.6, N_WORKERS)
    costs = {"participation_cost": rng.exponential(15, N_WORKERS)}
    everything = costs | {
        "labor_exponent": 1 + 1 / elasticity,
        "max_hours": 100,
        "labor_cost": 0.0005 * rng.lognormal(0, 0.3, N_WORKERS),
        "rebate_weight": rng.uniform(1, 2, N_WORKERS),
    }
    cases = {
        "no types": {},
        "two types": {"labor_exponent": [3, 4], "max_hours": 100},
        "own participation costs": costs,
        "all four traits their own": everything,
    }
    optimal_tax(skills[:4], labor_exponent=[3, 4])  # compiles
    for welfare in ("equality_productivity", "fixed_weight_utility"):
        seconds = []
        for name, keywords in cases.items():
            started = time.process_time()
            found = optimal_tax(skills, welfare=welfare, **keywords)
            seconds.append(time.process_time() - started)
            line = f"{welfare}, {name}: {seconds[-1]:.1f} s, {seconds[-1] / seconds[0]:.1f} times"
            if whole and keywords:
                config = LaborConfig.parse({"skills": skills, "welfare": welfare, **keywords})
                objective = RateTester(config, skills).welfare_on_grid
                best = objective(search(objective, 21, config.n_brackets, THOROUGH)[None]).item()
                line += f", short by {(best - found.welfare) / (best - found.untaxed_welfare):.4%}"
            print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", action="store_true")
    parser.add_argument("--whole", action="store_true")
    if (flags := parser.parse_args()).types:
        time_types(flags.whole)
    else:
        compare_searches()

"""How far the searches for the optimum fall short: `python -m benchmarks.optimum`.

The yardstick is the best of both searches and of coordinate search from 300 random starts.
"""

import gymnasium as gym
import numpy as np

from econ_env.economics.welfare import WELFARE_NAMES
from econ_env.labor.config import LaborConfig
from econ_env.labor.optimum import best_on_grid
from econ_env.labor.search import QUICK, polish
from econ_env.labor.trial import Trial

N_POPULATIONS, FIRST_SEED = 30, 100


def gains(trial: Trial) -> list[float]:
    grid, thorough = trial.config.rate_grid, best_on_grid(trial)
    starts = np.random.default_rng(1).integers(len(grid), size=(300, trial.config.n_brackets))
    summit = polish(lambda at: trial.welfare(grid[at]), starts, len(grid))
    climbed = trial.welfare(grid[summit[None]])
    climbed_gain = (climbed[0] - thorough.untaxed_welfare) / thorough.mean_untaxed_income
    return [thorough.gain, best_on_grid(trial, QUICK).gain, climbed_gain]


if __name__ == "__main__":
    envs = gym.make_vec("TaxEconomy-v0", N_POPULATIONS)
    envs.reset(seed=FIRST_SEED)
    for welfare in WELFARE_NAMES:
        config = LaborConfig.parse({"welfare": welfare})
        found = np.array([gains(Trial(config, skills)) for skills in envs.snapshot()["skill"]])
        best = found.max(axis=1)
        for name, each in zip(("optimal_tax", "per episode", "300 starts"), found.T, strict=True):
            n_missed, shortfall = np.sum(each < best - 1e-9), 1 - each.sum() / best.sum()
            print(f"{welfare}, {name}: missed {n_missed} of {len(best)}, short by {shortfall:.3%}")

"""What SB3's stock PPO and SAC score untrained and on 8 envs, and what a setting or two adds.

`python -m benchmarks.stock`. Five seeds each, on the default populations, with the mask opening
from 1% to 11% of the budget. The last model is scored on 100 populations that it has not seen.
"""

import argparse
import warnings

import torch
from stable_baselines3 import PPO, SAC

from baselines import CurriculumCallback, make_vec_env
from benchmarks.learning import FIRST_SEED, describe
from econ_env import evaluate

CASES = {
    "ppo": (PPO, "TaxEconomy-v0", 65_536, [{}, {"gamma": 0}]),
    "sac": (
        SAC,
        "TaxEconomyContinuous-v0",
        16_000,
        [{}, {"gamma": 0}, {"gamma": 0, "ent_coef": 0.002}],
    ),
}


def score(algorithm: type, env_id: str, n_steps: int, settings: dict, seed: int) -> float:
    model = algorithm("MlpPolicy", make_vec_env(env_id, 8), seed=1000 * seed, **settings)
    if n_steps:
        model.learn(n_steps, CurriculumCallback((0.01, 10), "progress"))
    return evaluate(model, env_id, seed=10**9).score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*", default=list(CASES))
    warnings.filterwarnings("ignore", "the tax mask opens")  # stock PPO updates every 16,384 steps
    torch.set_num_threads(1)
    for name in parser.parse_args().algorithms:
        algorithm, env_id, budget, variants = CASES[name]
        for n_steps, settings in [(0, {}), *((budget, each) for each in variants)]:
            seeds = range(FIRST_SEED, FIRST_SEED + 5)
            scores = [score(algorithm, env_id, n_steps, settings, seed) for seed in seeds]
            title = f"{name}, {n_steps:,} steps, {settings or 'stock'}"
            print(describe(title, scores), flush=True)

"""Trains the world's shipped workers, under many kinds of pay and tax."""

import argparse
from pathlib import Path

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economies.world.shipped import HIGHEST_PAY, LOWEST_PAY
from econ_env.evaluation.play import begin_episodes
from econ_env.learning.settings import Pace
from econ_env.workers.random_rates import RandomRates

N_ENVS, START = 128, "builtin:workers-v1"
DRAWN_SHARE, EQUAL_SHARE = 0.4, 0.15  # of the worlds. In the rest each worker's pay is its own draw
LEARNING = {  # which they keep for later
    "learning_rate": 0.0005,
    "ent_coef": 0.015,
    "normalize_advantage": False,
    "gae_lambda": 0.8,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/workers.npz"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1_280_000)
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    train(options.steps, options.seed).save(options.out)


def train(n_steps, seed):
    keywords = {"workers": START, "build_payments": "drawn", "learning": LEARNING}
    batch = PlannerBatch("LearningGatherTradeBuild-v0", N_ENVS, keywords)
    rng, n_periods = np.random.default_rng(seed), batch.config.n_periods
    n_episodes = -(-n_steps // (N_ENVS * n_periods))
    for episode in range(n_episodes):
        begin_episodes(batch, int(rng.integers(2**53)), None)
        vary_the_pay(batch.game, rng)
        batch.workers.pace = pace_at(episode / n_episodes)
        rates = RandomRates(batch.config, N_ENVS, rng)
        for _ in range(n_periods):
            batch.government.rates[...] = rates.draw()
            batch.play(batch.everyone)
        if episode % 50 == 0:
            print(
                f"episode {episode} of {n_episodes}: {batch.workers.returns.mean():.1f}", flush=True
            )
    return batch.workers.policy


def vary_the_pay(game, rng):
    """Give most worlds other pay than they drew. The workers see it from their second tick on."""
    payments = game.state.workers["payment"]
    own = np.sort(LOWEST_PAY * (HIGHEST_PAY / LOWEST_PAY) ** rng.random(payments.shape))
    kind = rng.random(len(payments))
    is_equal, is_other = kind > 1 - EQUAL_SHARE, kind > DRAWN_SHARE
    own[is_equal] = rng.permuted(own[is_equal], axis=1)[:, :1]
    payments[is_other] = own[is_other]


def pace_at(progress):
    learning_rate = np.interp(progress, [0.2, 1], [0.0015, 0.00005])
    ent_coef = np.interp(progress, [0.1, 0.8], [0.05, LEARNING["ent_coef"]])
    return Pace(float(learning_rate), float(ent_coef))


if __name__ == "__main__":
    main()

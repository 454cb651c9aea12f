"""Trains the world's shipped workers, under many kinds of pay and tax."""

import argparse
from pathlib import Path

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economies.world.shipped import HIGHEST_PAY, LOWEST_PAY
from econ_env.evaluation.play import begin_episodes
from econ_env.learning.settings import Pace
from econ_env.workers.random_rates import RandomRates

N_ENVS = 128
# The share of the worlds with each kind of pay. High pay makes for large gradients, so a larger
# share of the other kinds costs skill under the drawn and the default pay.
SHARES = {"drawn": 0.4, "default": 0.2, "equal": 0.2, "drawn and scaled": 0.15, "independent": 0.05}
LEARNING = {  # which they keep for later
    "learning_rate": 0.0003,
    "ent_coef": 0.015,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/workers.npz"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=2_560_000)
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    train(options.steps, options.seed).save(options.out)


def train(n_steps, seed):
    keywords = {"build_payments": "drawn", "learning": LEARNING}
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
            utility = batch.workers.returns.mean()
            print(f"episode {episode} of {n_episodes}: a mean utility of {utility:.1f}", flush=True)
    return batch.workers.policy


def vary_the_pay(game, rng):
    """Give some worlds other pay than they drew. The workers see it from their second tick on."""
    payments = game.state.workers["payment"]
    kinds = rng.choice(list(SHARES), (len(payments), 1), p=list(SHARES.values()))
    scaled = payments * 2 ** rng.uniform(-1, 1.5, kinds.shape)
    independent = LOWEST_PAY * (HIGHEST_PAY / LOWEST_PAY) ** rng.random(payments.shape)
    np.copyto(payments, game.config.payments, where=kinds == "default")
    np.copyto(payments, independent[:, :1], where=kinds == "equal")
    np.copyto(payments, scaled.clip(LOWEST_PAY, HIGHEST_PAY), where=kinds == "drawn and scaled")
    np.copyto(payments, np.sort(independent), where=kinds == "independent")


def pace_at(progress):
    """Larger steps would kill hidden units, and under a smaller bonus workers slowly do less."""
    learning_rate = np.interp(progress, [0.1, 1], [0.001, 0.00002])
    ent_coef = np.interp(progress, [0.03, 0.3, 0.85], [0.11, 0.045, LEARNING["ent_coef"]])
    return Pace(float(learning_rate), float(ent_coef))


if __name__ == "__main__":
    main()

"""Trains the world's shipped workers, under many kinds of pay and tax."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economies.world.shipped import HIGHEST_PAY, LOWEST_PAY
from econ_env.evaluation.play import begin_episodes
from econ_env.learning.settings import Pace
from econ_env.workers.random_rates import RandomRates

N_ENVS = 128
# They keep these settings for later.
LEARNING = {"learning_rate": 0.0003, "ent_coef": 0.015, "normalize_advantage": False}
KINDS = ("drawn", "default", "equal", "drawn and scaled", "independent")  # of pay


class Phase(NamedTuple):
    n_steps: int
    shares: tuple[float, ...]  # of the worlds with each kind of pay
    learning_rate: dict[float, float]  # at some points of the phase's progress, from 0 to 1
    ent_coef: dict[float, float]


# Larger steps would kill hidden units, and under a small bonus from the start workers slowly do
# less. High pay makes for large gradients, so the second phase favours the most usual pay.
PHASES = (
    Phase(
        2_560_000,
        shares=(0.4, 0.2, 0.2, 0.15, 0.05),
        learning_rate={0.1: 0.001, 1: 0.00002},
        ent_coef={0.03: 0.11, 0.3: 0.045, 0.85: 0.015},
    ),
    Phase(
        640_000,
        shares=(0.3, 0.5, 0.1, 0.07, 0.03),
        learning_rate={0.2: 0.0004, 1: 0.00001},
        ent_coef={0: 0.02, 0.8: 0.012},
    ),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/workers.npz"))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    workers = None
    for number, phase in enumerate(PHASES):
        workers = train(workers, phase, len(PHASES) * options.seed + number)
    workers.save(options.out)


def train(workers, phase, seed):
    keywords = {"workers": workers, "build_payments": "drawn", "learning": LEARNING}
    batch = PlannerBatch("LearningGatherTradeBuild-v0", N_ENVS, keywords)
    rng, n_periods = np.random.default_rng(seed), batch.config.n_periods
    n_episodes = -(-phase.n_steps // (N_ENVS * n_periods))
    for episode in range(n_episodes):
        begin_episodes(batch, int(rng.integers(2**53)), None)
        vary_the_pay(batch.game, phase.shares, rng)
        progress = episode / n_episodes
        batch.workers.pace = Pace(at(progress, phase.learning_rate), at(progress, phase.ent_coef))
        rates = RandomRates(batch.config, N_ENVS, rng)
        for _ in range(n_periods):
            batch.government.rates[...] = rates.draw()
            batch.play(batch.everyone)
        if episode % 50 == 0:
            utility = batch.workers.returns.mean()
            print(f"episode {episode} of {n_episodes}: a mean utility of {utility:.1f}", flush=True)
    return batch.workers.policy


def vary_the_pay(game, shares, rng):
    """Give some worlds other pay than they drew. The workers see it from their second tick on."""
    payments = game.state.workers["payment"]
    kinds = rng.choice(KINDS, (len(payments), 1), p=shares)
    scaled = payments * 2 ** rng.uniform(-1, 1.5, kinds.shape)
    independent = LOWEST_PAY * (HIGHEST_PAY / LOWEST_PAY) ** rng.random(payments.shape)
    np.copyto(payments, game.config.payments, where=kinds == "default")
    np.copyto(payments, independent[:, :1], where=kinds == "equal")
    np.copyto(payments, scaled.clip(LOWEST_PAY, HIGHEST_PAY), where=kinds == "drawn and scaled")
    np.copyto(payments, np.sort(independent), where=kinds == "independent")


def at(progress, points):
    """The value on the straight lines between the points."""
    return float(np.interp(progress, list(points), list(points.values())))


if __name__ == "__main__":
    main()

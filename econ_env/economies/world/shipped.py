"""Says why the shipped workers cannot play a world, unless they first adapt to it."""

import functools
from collections.abc import Callable

import numba
import numpy as np

from econ_env.base.game import Game
from econ_env.core import streams
from econ_env.economies.world.config import WorldConfig
from econ_env.workers.base import Workers
from econ_env.workers.policies import TRAINED, load_workers
from econ_env.workers.switching import Trials

LOWEST_PAY, HIGHEST_PAY = 5.0, 60.0  # that they have met
Build = Callable[[WorldConfig, int], Game]  # makes a batch of the world

_LEEWAY = 1.25  # a pay is far outside what they have met when it is beyond it by this factor
_NEVER_VARIED = (  # in their training
    *("n_workers", "layout", "start_positions", "regen_prob", "starting_coin", "eta"),
    *("labor_cost", "build_labor", "move_labor", "gather_labor", "order_labor"),
)


def why_unfit(config: WorldConfig, build: Build) -> str | None:
    """The cause, or None if they can play. In a world that they have not met, they are tried."""
    for pay in config.payments:
        if not LOWEST_PAY / _LEEWAY <= pay <= HIGHEST_PAY * _LEEWAY:
            return (
                f"they have met build_payments from {LOWEST_PAY:g} to {HIGHEST_PAY:g}, not {pay:g}"
            )
    usual = WorldConfig.parse({})
    changes = {
        k: getattr(config, k) for k in _NEVER_VARIED if getattr(config, k) != getattr(usual, k)
    }
    if not changes or numba.config.DISABLE_JIT:  # where a trial would take minutes
        return None
    trial = usual.model_copy(update=changes | {"build_payments": config.build_payments})
    shortfall = _shortfall_with_no_tax(trial, build)
    return shortfall and f"with this {' and '.join(changes)} and no tax, {shortfall}"


@functools.lru_cache(maxsize=16)
def _shortfall_with_no_tax(config: WorldConfig, build: Build) -> str | None:
    trials = Trials(config.n_workers, [None])
    seeds = trials.seeds(0)
    game, everyone = build(config, len(seeds)), np.ones(len(seeds), bool)

    def play(workers: Workers) -> None:
        game.streams[...] = np.hstack([streams.seeded(seed) for seed in seeds])
        game.reset(everyone)
        for _ in range(config.n_periods):
            workers.play_period(np.zeros((len(seeds), config.n_brackets)), everyone, ~everyone)

    shortfall = trials.largest_shortfall(game, load_workers(TRAINED), play)
    return None if shortfall is None else str(shortfall)

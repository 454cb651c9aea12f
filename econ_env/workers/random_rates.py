"""Random rates for workers to practise under, and the mean of what they observe under them."""

import numpy as np

from econ_env.base.config import BracketConfig
from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core import streams
from econ_env.economics.brackets import Floats
from econ_env.learning.network import Vector
from econ_env.workers.fixed import FixedWorkers

_UNTAXED_SHARE, _MAX_SCATTER = 0.4, 0.35
_N_SAMPLED = 8


class RandomRates:
    """The rates of one episode in each of `n_envs` replicas.

    Independent uniform rates would always average a half. So each episode draws a level, some of
    them 0, and each bracket and period scatters around it.
    """

    def __init__(self, config: BracketConfig, n_envs: int, rng: np.random.Generator) -> None:
        self._config, self._rng = config, rng
        self._taxed = rng.random((n_envs, 1)) >= _UNTAXED_SHARE
        self._scatter = _MAX_SCATTER * rng.random((2, n_envs, 1))
        self._mean = rng.random((n_envs, 1))
        self._mean = self._mean + self._scatter[0] * rng.standard_normal(
            (n_envs, config.n_brackets)
        )

    def draw(self) -> Floats:
        """The next period's rates."""
        low, high = self._config.rate_min, self._config.rate_max
        shares = self._mean + self._scatter[1] / 2 * self._rng.standard_normal(self._mean.shape)
        return (low + (high - low) * shares.clip(0, 1)) * self._taxed


class _Observers(FixedWorkers):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.total, self.n_steps = np.zeros(game.worker_obs.shape[-1]), 0

    def _act(self, rates: Floats, which: Flags) -> None:
        self.total += self.game.worker_obs.mean(axis=(0, 1))
        self.n_steps += 1
        super()._act(rates, which)


def mean_observation(game: Game, rng: np.random.Generator) -> Vector:
    """What scripted workers observe on average under random rates, in a game like this one."""
    sample = type(game)(game.config, min(game.n_envs, _N_SAMPLED))
    everyone, workers = np.ones(sample.n_envs, bool), _Observers(sample)
    rates = RandomRates(game.config, sample.n_envs, rng)
    sample.streams[...] = streams.seeded(0, sample.n_envs)
    sample.reset(everyone)
    for _ in range(game.config.n_periods):
        workers.play_period(rates.draw(), everyone, ~everyone)
    return (workers.total / workers.n_steps).astype(np.float32)

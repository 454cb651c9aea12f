"""Ties a batch's streams to Gymnasium's `np_random` and `np_random_seed`."""

from collections.abc import Sequence

import numpy as np
from gymnasium.utils import seeding

from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags

_UNKNOWN = -1  # Gymnasium's mark for the seed of an assigned generator


class GymSeeding:
    """As in Gymnasium's own envs, a seed replays its episodes and an assigned generator counts."""

    _batch: PlannerBatch
    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, _UNKNOWN
        self._batch.seed(int(generator.integers(2**63)))

    def _seed_batch(self, seed: int | None) -> None:
        if seed is None and self._batch.unseeded is not None and self._batch.unseeded.all():
            seed = self.np_random_seed  # type: ignore[attr-defined]
        self._batch.seed(seed)


class ReplicaSeeds:
    """The same for each replica of a vector env."""

    def __init__(self, batch: PlannerBatch) -> None:
        self._batch = batch
        self._seeds = np.full(batch.n_envs, _UNKNOWN, object)  # which may exceed 64 bits
        self._generators = np.full(batch.n_envs, None, object)  # made when they are asked for

    def before_reset(self, seed: int | Sequence[int | None] | None, which: Flags) -> None:
        if seed is not None:
            self._seed(seed, which)
        self._seed_the_rest()

    def seed_of(self, replica: int) -> int:
        self._seed_the_rest()
        return self._seeds[replica]

    def generator_of(self, replica: int) -> np.random.Generator:
        if self._generators[replica] is None:
            seed = self.seed_of(replica)
            self._generators[replica] = np.random.default_rng(None if seed == _UNKNOWN else seed)
        return self._generators[replica]

    def assign(self, replica: int, generator: np.random.Generator) -> None:
        first = (int(generator.integers(2**63)) - replica) % 2**64  # as a single env would draw
        self._batch.seed(first, np.arange(len(self._seeds)) == replica)
        self._seeds[replica], self._generators[replica] = _UNKNOWN, generator

    def _seed(self, seed: int | Sequence[int | None], which: Flags) -> None:
        self._batch.seed(seed, which)
        if isinstance(seed, Sequence):
            which = which & [each is not None for each in seed]
        else:
            seed = range(int(seed), int(seed) + len(which))
        self._seeds[which], self._generators[which] = np.array(seed, object)[which], None

    def _seed_the_rest(self) -> None:
        """Seed the unseeded replicas. That waits until now, so that copies of a new env differ."""
        waiting = self._batch.unseeded
        if waiting is not None and waiting.any():
            self._seed(seeding.np_random()[1], waiting.copy())

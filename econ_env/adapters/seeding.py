"""Ties a batch's streams to Gymnasium's `np_random` and `np_random_seed`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags


class GymSeeding:
    """As in Gymnasium's own envs, a seed replays its episodes and an assigned generator counts."""

    _batch: PlannerBatch
    _np_random: Any
    _np_random_seed: Any

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1  # Gymnasium's mark for unknown
        self._batch.seed(int(generator.integers(2**63)))

    def _seed_batch(
        self, seed: int | Sequence[int | None] | None, which: Flags | None = None
    ) -> None:
        if seed is None and self._batch.unseeded is not None and self._batch.unseeded.all():
            seed, which = self.np_random_seed, None  # type: ignore[attr-defined]
        self._batch.seed(seed, which)

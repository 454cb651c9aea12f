"""Fixed transformations at both ends of a network, which are folded into it on export.

Inputs are standardised with statistics that are measured once, with the mask open. Running
statistics, as in SB3's `VecNormalize`, would blow up the entries that are constant during warmup.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baselines.configs.upgrade import use_first_script
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.planners.policy import Layer

_N_EPISODES, _MAX_PERIODS, _MAX_WORKERS = 32, 10, 1_000_000
SCALING_STEPS = _N_EPISODES * _MAX_PERIODS  # the most that `planner_scaling` plays


class Scaling(NamedTuple):
    mean: NDArray[np.float32]
    scale: NDArray[np.float32]

    @classmethod
    def of(cls, sample: NDArray[np.float32], min_scale: float = 0.05) -> "Scaling":
        return cls(sample.mean(axis=0), np.maximum(sample.std(axis=0), min_scale))

    def apply(self, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        """Standardised rows, from observations of any shape."""
        rows = observations.reshape(-1, len(self.mean)) - self.mean
        rows /= self.scale
        return rows

    def fold(self, layer: Layer) -> Layer:
        """The layer that reads raw observations as the given one reads standardised ones."""
        weight = layer[0] / self.scale
        return weight, layer[1] - weight @ self.mean


def planner_scaling(
    env_id: str, keywords: Mapping[str, Any], seed: int, as_game: bool = False
) -> Scaling:
    """The scaling of what a planner sees under random rates, within caps of every size.

    The economy's own workers stand in for those who have yet to learn.
    """
    found = registry.find(env_id)
    if found.learns:
        env_id, keywords = found.without_learning(keywords)
    n_envs = min(
        _N_EPISODES, _MAX_WORKERS // registry.find(env_id).configure(keywords).replica_size
    )
    batch = PlannerBatch(env_id, max(2, n_envs), keywords, as_game or found.learns)
    if as_game:  # for a two-level run, whose checkpoints do not hold this scaling
        use_first_script(batch.game)
    config, rng = batch.config, np.random.default_rng(seed)
    shares = np.linspace(0, 1, batch.n_envs)
    for replica, share in enumerate(shares):
        batch.mask.set_tax_cap(share * config.largest_rate, replica)
    batch.seed(seed)
    batch.reset(batch.everyone)
    observations, (low, high) = [batch.observe()], config.ranges
    for _ in range(min(config.n_periods, _MAX_PERIODS)):
        rates = rng.uniform(low, high, batch.government.rates.shape)
        batch.government.decree(rates * shares[:, None])
        batch.play(batch.everyone)
        observations.append(batch.observe())
    sample = np.vstack(observations)
    if config.time_feature and config.n_periods > _MAX_PERIODS:
        sample[:, -1] = np.linspace(1, 0, len(sample))  # the time left, over a whole episode
    return Scaling.of(sample)


def smooth_basis(n_levels: int) -> NDArray[np.float32]:
    """Rows that logits over an ordered grid are mixed from: a slope, a curvature, and bumps.

    A plain linear head must learn separately that 0.45 and 0.50 are both good.
    """
    x = np.linspace(-1, 1, n_levels, dtype=np.float32)
    bumps = np.exp(-(((x[:, None] - x) * (n_levels - 1) / 2) ** 2) / 2)  # one level wide
    return np.vstack([3 * x, -3 * x**2, bumps / 2])

"""The size of one period's reward, which is the unit of the mask's penalty.

It is measured, so that it follows every keyword and objective, and fits a plug-in's rewards too.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_env.adapters import registry
from econ_env.base.economy import Economy
from econ_env.core import streams
from econ_env.economics.brackets import Floats

_SHARES = (0.2, 0.4, 0.6)  # of each instrument's range
_MAX_ENVS, _MAX_PEOPLE, _MAX_PERIODS = 16, 2_000, 10


def usual_gain(env_id: registry.EnvId, keywords: Mapping[str, Any]) -> float:
    """What moderate flat rates do to a period's reward, under exact or scripted workers.

    Where coin carries over, a reward is a gain already. Elsewhere it is compared with that of no
    tax. The same keywords always give the same number, which is 1 if the rates change nothing.
    """
    name, plain = env_id.without_learning(keywords)
    kind, config = env_id.family.economy, registry.find(name).configure(plain)
    n_envs = max(_MAX_PEOPLE // config.replica_size, config.min_sample_size)
    economy = kind(config, min(n_envs, _MAX_ENVS))
    with warnings.catch_warnings(action="ignore"):  # about workers whom the user may never meet
        untaxed = 0 if kind.cumulative else _mean_rewards(economy, 0)
        gains = [np.abs(_mean_rewards(economy, share) - untaxed).mean() for share in _SHARES]
    return float(np.mean(gains)) or 1.0


def _mean_rewards(economy: Economy, share: float) -> Floats:
    """Each replica's mean reward, in the same episodes at every call."""
    low, high = economy.config.ranges
    rates = np.tile(share * np.where(high > 0, high, low), (economy.n_envs, 1))
    everyone, rewards = np.ones(economy.n_envs, bool), []
    economy.streams[...] = streams.seeded(0, economy.n_envs)
    economy.reset(everyone)
    for _ in range(min(economy.config.n_periods, _MAX_PERIODS)):
        economy.play_period(rates, everyone)
        rewards.append(economy.outcome["reward"].copy())
    return np.mean(rewards, axis=0)

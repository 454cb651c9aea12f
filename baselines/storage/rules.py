"""Tells whether a user's economy or objective still has the rules that a run was trained under.

A run records what a few fixed episodes gave. That follows an edit in any file, even one of data,
and ignores an edit that changes nothing, as one of a comment does.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_env.adapters import registry
from econ_env.evaluation.play import Episodes, play_periods
from econ_env.evaluation.score import known_answers
from econ_env.planners.simple import Recorded

Rules = dict[str, list[float]]  # a few sums of each thing that the economy gave, by its name

_N_EPISODES, _MOST_PERIODS = 64, 20_000
_TOLERANCE = 1e-7  # since another processor may round otherwise


def has_own_rules(episodes: Episodes) -> bool:
    """Whether a user's code decides what happens. Ours gets a new id when its rules change."""
    return _is_plugin(episodes) or getattr(episodes.config, "own_welfare", None) is not None


def record_rules(episodes: Episodes) -> Rules | None:
    """None where there is no such code, or where it does not repeat under a seed."""
    if not has_own_rules(episodes):
        return None
    rules = probe(episodes)
    return None if changes(rules, probe(episodes)) else rules


def probe(episodes: Episodes) -> Rules:
    """Play fixed episodes of the same economy: under both extremes, steady rates and wild ones."""
    config = episodes.config
    n_episodes = int(np.clip(_MOST_PERIODS // config.n_periods, 4, _N_EPISODES))
    episodes = episodes.without_learning()._replace(n_episodes=n_episodes, seed=0)
    shares = _fixed_shares(n_episodes, config.n_periods, config.n_instruments)
    shares[: n_episodes // 2] = shares[: n_episodes // 2, :1]
    shares[0], shares[1] = 0, 1
    grids = [each.grid for each in config.instruments]
    rates = [g[np.round(shares[..., k] * (len(g) - 1)).astype(int)] for k, g in enumerate(grids)]
    planner, outcomes, seen = Recorded(np.stack(rates, axis=-1)), [], []
    for batch in episodes.batches():
        seen.append(batch.economy.summary.flatten())
        for _ in play_periods(planner, batch):
            outcomes.append(batch.economy.outcome.copy())
            seen.append(batch.economy.summary.flatten())
    played = np.concatenate(outcomes)
    found = {name: played[name] for name in played.dtype.names or ()}
    found |= {"instruments": np.hstack(grids), "discount": np.array(config.return_discount)}
    if _is_plugin(episodes):
        truth = known_answers(episodes)
        found |= {"observation": np.hstack(seen)} | ({"best rates": truth.rates} if truth else {})
    return {name: _sums(values) for name, values in found.items()}


def changes(stored: Mapping[str, Any] | None, now: Mapping[str, Any] | None) -> list[str]:
    """The names of what differs. A figure that only one of them has changes no result."""
    now = now or {}
    return [
        name
        for name, sums in (stored or {}).items()
        if name in now
        and not np.allclose(sums, now[name], rtol=0, atol=_TOLERANCE * np.abs(sums).max())
    ]


def _is_plugin(episodes: Episodes) -> bool:
    return registry.find(episodes.env_id).family.is_users


def _fixed_shares(*shape: int) -> np.ndarray:
    """Numbers from 0 to 1 that no release of numpy will change."""
    return np.random.RandomState(0).uniform(size=shape)


def _sums(values: np.ndarray) -> list[float]:
    """The total size, and a sum in which each place has a weight of its own."""
    values = np.nan_to_num(values.astype(float).ravel(), posinf=0, neginf=0)
    return [np.abs(values).sum().item(), (values * _fixed_shares(len(values))).sum().item()]

"""What each worker of the world did, paid and received in a mean episode."""

from typing import Any

import numpy as np

from econ_env.adapters.registry import Replay
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import group_means


def incidence(rates: Floats, replay: Replay) -> dict[str, Any]:
    """Workers are ranked by build payment, and more than ten are averaged into ten groups."""
    ends = (world for period, world in replay(rates) if period == rates.shape[1])
    snapshots = [world.snapshot(replica) for world in ends for replica in range(world.n_envs)]

    def mean(*names: str) -> list[float]:
        ranked = [s[name][s["build_payment"].argsort()] for s in snapshots for name in names]
        return group_means(np.sum(ranked, axis=0) / len(snapshots))

    goods = {what: mean(f"wood_{what}", f"stone_{what}") for what in ("gathered", "sold", "bought")}
    return {
        "by_worker": goods | {k: mean(k) for k in ("built", "tax", "transfer", "utility")},
        "reform": {"revenue": float(np.mean([each["tax"] for each in snapshots]))},
    }

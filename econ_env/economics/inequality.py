"""The usual figures of inequality, for amounts with the people on the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from econ_env.economics.brackets import Floats


def inequality(amounts: Floats, weights: ArrayLike | None = None) -> dict[str, Floats]:
    """The Gini index, and the shares of the top 1% and 10%, from the Lorenz curve.

    A person who straddles a percentile counts in part. Where all have nothing, all are equal.
    The Gini index divides by the size of the total, which a levy can make negative.
    """
    if weights is None:
        ranked, mass = np.sort(amounts), np.full(amounts.shape[-1], 1 / amounts.shape[-1])
    else:
        order = amounts.argsort(kind="stable")  # which is quick where they are in order
        ranked = np.take_along_axis(amounts, order, -1)
        mass = np.take_along_axis(np.broadcast_to(weights, amounts.shape), order, -1)
        mass = mass / mass.sum(axis=-1, keepdims=True)
    up_to, total = mass.cumsum(axis=-1), (mass * ranked).sum(axis=-1)

    def share(of_each: Floats, if_equal: float) -> Floats:
        part = (of_each * ranked).sum(axis=-1)
        return np.divide(part, total, out=np.full_like(total, if_equal), where=total != 0)

    return {
        "gini": np.abs(share(mass * (2 * up_to - mass - 1), 0.0)),
        "top_1_share": share(np.clip(up_to - 0.99, 0, mass), 0.01),
        "top_10_share": share(np.clip(up_to - 0.9, 0, mass), 0.1),
    }

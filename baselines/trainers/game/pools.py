"""Average policies for fictitious play (Brown, 1951), kept as weighted pools of networks."""

from dataclasses import replace

import numpy as np

from econ_env.planners import Policy


def mix(average: Policy, response: Policy, rate: float, max_members: int) -> Policy:
    """(1 - rate) x average + rate x response. At rate 1/k, k responses weigh the same."""
    members = [*average.members, *response.members]
    weights = np.hstack(
        [np.multiply(average.member_weights, 1 - rate), np.multiply(response.member_weights, rate)]
    )
    # Rounding lets equal weights tie, and the stable sort then drops the oldest.
    heaviest = np.sort(weights.round(12).argsort(kind="stable")[-max_members:])
    kept = heaviest[weights[heaviest] > 0]
    return replace(
        response,
        members=[members[i] for i in kept],
        member_weights=(weights[kept] / weights[kept].sum()).tolist(),
        training_layer=None,
    )

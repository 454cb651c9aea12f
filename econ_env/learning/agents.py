"""Agents who share one network and act in step, and the rollout in which their decisions are kept.

The network's outputs are the head's, and then the value.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.core.jit import accessor, kernel, vector_kernel
from econ_env.learning import heads
from econ_env.learning.heads import Head
from econ_env.learning.matrices import Matrix
from econ_env.learning.network import BLOCK, Vector, Weights, forward, rows_at


class Rollout(NamedTuple):
    """A row for each decision: all agents' first step, then all agents' second, and so on."""

    inputs: Matrix
    masks: Flags
    actions: Matrix  # noise, until the decision is made
    log_chances: Vector
    values: Vector  # in units of `value_scale`
    rewards: Vector
    counts: Flags  # whether to learn from it
    ends: Flags  # whether its episode ended with it

    @classmethod
    def empty(cls, n_rows: int, n_inputs: int, head: Head) -> "Rollout":
        return cls(
            inputs=np.zeros((n_rows, n_inputs), np.float32),
            masks=np.ones((n_rows, head.n_outputs), bool),
            actions=np.zeros((n_rows, head.n_actions), np.float32),
            log_chances=np.zeros(n_rows, np.float32),
            values=np.zeros(n_rows, np.float32),
            rewards=np.zeros(n_rows, np.float32),
            counts=np.zeros(n_rows, bool),
            ends=np.zeros(n_rows, bool),
        )


class Agents(NamedTuple):
    """What kernels need to decide and to learn."""

    weights: Weights
    head: Head
    rollout: Rollout


@vector_kernel
def choose(agents: Agents, observations: Matrix, masks: Flags, first: int, scratch: Vector) -> None:
    """Make and record a decision for each observation, in the rollout's rows from `first` on."""
    head, rollout, n_outputs = agents.head, agents.rollout, masks.shape[1]
    for start in range(0, len(observations), BLOCK):
        seen = observations[start : start + BLOCK]
        outputs, odds = _feed(agents, seen, scratch), scratch[-n_outputs:]
        for i in range(len(seen)):
            row = first + start + i
            copy_row(seen[i], rollout.inputs[row])
            copy_row(masks[start + i], rollout.masks[row])
            log_total = heads.read(head, outputs[i], masks[start + i], odds)
            actions = rollout.actions[row]
            heads.sample(head, outputs[i], odds, actions)
            rollout.log_chances[row] = heads.log_chance(head, outputs[i], actions, log_total)
            rollout.values[row] = outputs[i, n_outputs]


@kernel
def appraise(agents: Agents, observations: Matrix, scratch: Vector, out: Vector) -> None:
    """Write the network's value of each observation."""
    for start in range(0, len(out), BLOCK):
        seen = observations[start : start + BLOCK]
        outputs = _feed(agents, seen, scratch)
        for i in range(len(seen)):
            out[start + i] = outputs[i, agents.rollout.masks.shape[1]]


@vector_kernel
def copy_row(source: NDArray[np.generic], out: NDArray[np.generic]) -> None:
    for j in range(len(source)):
        out[j] = source[j]


@accessor
def _feed(agents: Agents, observations: Matrix, scratch: Vector) -> Matrix:
    """The outputs for up to a block of observations."""
    weights, n_rows = agents.weights, len(observations)
    inputs = rows_at(weights, scratch, 0, n_rows)
    for i in range(n_rows):
        copy_row(observations[i], inputs[i])
    forward(weights, scratch, n_rows)
    return rows_at(weights, scratch, len(weights.widths) - 1, n_rows)

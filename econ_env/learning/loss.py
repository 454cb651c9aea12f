"""PPO's loss: the advantages that go into it, and its gradient over some rows of a rollout."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.core.jit import kernel, vector_kernel
from econ_env.core.prefetch import prefetch
from econ_env.learning import heads
from econ_env.learning.agents import Agents, Rollout, copy_row
from econ_env.learning.network import BLOCK, Vector, backward, forward, rows_at
from econ_env.learning.settings import NetworkSettings

Rows = NDArray[np.int64]
_MAX_LOG_RATIO = 5.0
_ROWS_AHEAD = 8


class Loss(NamedTuple):
    advantages: Vector
    targets: Vector  # of the values
    clip_range: float
    ent_coef: float
    vf_coef: float

    @classmethod
    def of(
        cls, rollout: Rollout, onward: Vector, settings: NetworkSettings, ent_coef: float
    ) -> "Loss":
        """The loss of a rollout. `onward` holds each agent's value after its last step."""
        scale, advantages = settings.value_scale, np.empty_like(rollout.values)
        _estimate(rollout, onward, scale, settings.gamma, settings.gae_lambda, advantages)
        targets = advantages / np.float32(scale) + rollout.values
        _standardize(advantages, rollout.counts, settings.normalize_advantage)
        return cls(advantages, targets, settings.clip_range, float(ent_coef), settings.vf_coef)


@kernel
def _estimate(
    rollout: Rollout, onward: Vector, scale: float, gamma: float, decay: float, out: Vector
) -> None:
    """Generalised advantage estimation."""
    n_agents, last_step = len(onward), len(out) - len(onward)
    for row in range(len(out) - 1, -1, -1):
        if rollout.ends[row]:
            later = 0.0
        elif row >= last_step:
            later = scale * onward[row - last_step]
        else:
            later = scale * rollout.values[row + n_agents] + decay * out[row + n_agents]
        out[row] = rollout.rewards[row] + gamma * later - scale * rollout.values[row]


@vector_kernel
def _standardize(advantages: Vector, counts: Flags, to_unit_spread: bool) -> None:
    """Give the advantages that count a mean of 0, and if asked a standard deviation of 1."""
    n_counted, total, squares = 0.0, 0.0, 0.0
    for row in range(len(advantages)):
        n_counted += counts[row]
        total += np.float64(advantages[row]) * counts[row]
    mean = total / n_counted
    for row in range(len(advantages)):
        squares += (advantages[row] - mean) ** 2 * counts[row]
    scale = 1 / (math.sqrt(squares / n_counted) + 1e-8) if to_unit_spread else 1.0
    for row in range(len(advantages)):
        advantages[row] = (advantages[row] - mean) * scale


@vector_kernel
def write_gradient(
    agents: Agents, loss: Loss, rows: Rows, values: Vector, errors: Vector, out: Vector
) -> None:
    """Write the loss's gradient, summed over these rows. `values` and `errors` are scratches."""
    weights, rollout, last = agents.weights, agents.rollout, len(agents.weights.widths) - 1
    for j in range(len(out)):
        out[j] = 0
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        inputs = rows_at(weights, values, 0, len(block))
        for i in range(len(block)):
            copy_row(rollout.inputs[block[i]], inputs[i])
        forward(weights, values, len(block))
        outputs = rows_at(weights, values, last, len(block))
        own = rows_at(weights, errors, last, len(block))
        for i in range(len(block)):
            # The rows lie far apart. So ask for later ones now, while there is other work to do.
            prefetch(rollout.masks[rows[min(start + i + _ROWS_AHEAD, len(rows) - 1)]])
            prefetch(rollout.inputs[rows[min(start + i + BLOCK, len(rows) - 1)]])
            _write_errors(agents, loss, block[i], outputs[i], own[i])
        backward(weights, values, errors, len(block), out)


@vector_kernel
def _write_errors(agents: Agents, loss: Loss, row: int, outputs: Vector, errors: Vector) -> None:
    head, rollout, advantage = agents.head, agents.rollout, loss.advantages[row]
    actions, value = rollout.actions[row], rollout.masks.shape[1]
    log_total = heads.read(head, outputs, rollout.masks[row], errors)
    log_ratio = heads.log_chance(head, outputs, actions, log_total) - rollout.log_chances[row]
    ratio = math.exp(min(log_ratio, _MAX_LOG_RATIO))
    clipped = (ratio - 1) * np.sign(advantage) >= loss.clip_range
    heads.write_errors(
        head, outputs, errors, actions, advantage * ratio * (not clipped), loss.ent_coef
    )
    errors[value] = 2 * loss.vf_coef * (outputs[value] - loss.targets[row])

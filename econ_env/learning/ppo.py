"""PPO (Schulman et al., 2017) for many agents who share one network and act in step.

The network's outputs are the head's, and then the value.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.core.jit import accessor, kernel, vector_kernel
from econ_env.core.threads import in_threads
from econ_env.learning import heads
from econ_env.learning.heads import Head
from econ_env.learning.matrices import Matrix, aligned_zeros
from econ_env.learning.network import BLOCK, Network, Vector, Weights, backward, forward, rows_at
from econ_env.learning.settings import NetworkSettings
from econ_env.planners.policy import Layer

MAX_ROLLOUT_BYTES = 2_000_000_000
_MAX_WEIGHT, _MAX_LOG_RATIO = 1e4, 5.0
_MIN_ROWS_PER_THREAD = 128


class DivergedError(RuntimeError):
    """Training has produced NaN, infinity or weights beyond all use."""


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


class Agents(NamedTuple):
    """What kernels need to decide and to learn."""

    weights: Weights
    head: Head
    rollout: Rollout


class _Loss(NamedTuple):
    advantages: Vector
    targets: Vector
    clip_range: float
    ent_coef: float
    vf_coef: float


class Learner:
    """Collects up to `n_steps` decisions of `n_agents`. `key` is its settings' name, for errors."""

    def __init__(
        self,
        settings: NetworkSettings,
        key: str,
        network: Network,
        head: Head,
        shape: tuple[int, int],
        n_threads: int = 1,
    ) -> None:
        self.n_steps, self.n_agents = shape
        n_rows = math.prod(shape)
        if (size := n_rows * (4 * network.n_inputs + head.n_outputs)) > MAX_ROLLOUT_BYTES:
            raise ValueError(
                f"a rollout would take {size / 1e9:.1f} GB, over the limit of "
                f"{MAX_ROLLOUT_BYTES / 1e9:g}: use fewer envs, or lower {key}.n_steps"
            )
        self.network, self.n_threads, self._settings, self._key = network, n_threads, settings, key
        rollout = Rollout(
            np.zeros((n_rows, network.n_inputs), np.float32),
            np.ones((n_rows, head.n_outputs), bool),
            np.zeros((n_rows, head.n_actions), np.float32),
            log_chances=np.zeros(n_rows, np.float32),
            values=np.zeros(n_rows, np.float32),
            rewards=np.zeros(n_rows, np.float32),
            counts=np.zeros(n_rows, bool),
            ends=np.zeros(n_rows, bool),
        )
        self.agents = Agents(network.weights, head, rollout)
        self.n_filled = 0  # steps

    def rows(self, first: int, n_steps: int = 1) -> Rollout:
        """Views of some steps of the rollout."""
        rows = slice(first * self.n_agents, (first + n_steps) * self.n_agents)
        return Rollout._make(array[rows] for array in self.agents.rollout)

    def prepare(self, n_steps: int, counts: Flags, rng: np.random.Generator) -> None:
        """Draw the noise for the next steps, in which the agents flagged by `counts` learn."""
        rows = self.rows(self.n_filled, n_steps)
        draw = rng.random if self.agents.head.n_choices else rng.standard_normal
        draw(dtype=np.float32, out=rows.actions)
        rows.counts.reshape(n_steps, -1)[...], rows.ends[...] = counts, False

    def choose(self, observations: Matrix, masks: Flags | None) -> Matrix:
        """Each agent's action for the next prepared step."""
        rows = self.rows(self.n_filled)
        masks = rows.masks if masks is None else masks
        first = self.n_filled * self.n_agents
        choose(self.agents, observations, masks, first, self.network.new_scratch())
        return rows.actions

    def record(self, rewards: Any) -> None:
        """Note what the last actions earned."""
        self.rows(self.n_filled).rewards[...] = rewards
        self.n_filled += 1

    def end_episodes(self, agents: Flags | bool) -> None:
        """These agents earn nothing after their last recorded step."""
        if self.n_filled:
            self.rows(self.n_filled - 1).ends[...] |= agents

    def learn(
        self, observations: Matrix, learning_rate: float, ent_coef: float, rng: np.random.Generator
    ) -> None:
        """Improve the network from the rollout, which led to `observations`, and empty it."""
        settings, rollout = self._settings, self.rows(0, self.n_filled)
        counted = np.flatnonzero(rollout.counts)
        if len(counted) and learning_rate:
            loss = self._loss(rollout, counted, observations, ent_coef)
            n_batches = -(-len(counted) // settings.batch_size)
            buffers: Mapping[int, Any] = defaultdict(self._new_buffers)  # allocating holds the GIL
            for _ in range(settings.n_epochs):
                for rows in np.array_split(rng.permutation(counted), n_batches):
                    total = self._gradient(loss, np.sort(rows), buffers)  # sorted, to load faster
                    self.network.descend(total, len(rows), learning_rate, settings.max_grad_norm)
        self.n_filled = 0
        if not np.abs(self.network.weights.values).max() < _MAX_WEIGHT:
            raise DivergedError(
                f"a weight became NaN or grew beyond {_MAX_WEIGHT:,.0f}: try a lower "
                f"{self._key}.learning_rate"
            )

    def _loss(self, rollout: Rollout, counted: Any, observations: Matrix, bonus: float) -> _Loss:
        settings, scale = self._settings, self._settings.value_scale
        onward, advantages = np.empty(self.n_agents, np.float32), np.empty_like(rollout.values)
        _value(self.agents, observations, self.network.new_scratch(), onward)
        _estimate(rollout, onward, scale, settings.gamma, settings.gae_lambda, advantages)
        targets = advantages / np.float32(scale) + rollout.values
        advantages -= advantages[counted].mean()
        if settings.normalize_advantage:
            advantages /= advantages[counted].std() + np.float32(1e-8)
        return _Loss(advantages, targets, settings.clip_range, float(bonus), settings.vf_coef)

    def _new_buffers(self) -> tuple[Vector, Vector, Vector]:
        """What one thread needs for a gradient: two scratches, and the sum."""
        network = self.network
        return (
            network.new_scratch(),
            network.new_scratch(),
            aligned_zeros(len(network.weights.values)),
        )

    def _gradient(self, loss: _Loss, rows: NDArray[np.int64], buffers: Mapping[int, Any]) -> Vector:
        def part(start: int, stop: int) -> Vector:
            values, errors, out = buffers[start]
            out.fill(0)
            _add_gradient(self.agents, loss, rows[start:stop], values, errors, out)
            return out

        n_threads = min(self.n_threads, len(rows) // _MIN_ROWS_PER_THREAD)
        total, *others = in_threads(part, len(rows), n_threads)
        return sum(others, total)


def fold(layers: Sequence[Layer], centre: Vector) -> list[Layer]:
    """The layers that read raw observations as the given ones read centred ones."""
    (weight, bias), *rest = layers
    return [(weight, bias - weight @ centre), *rest]


@accessor
def _feed(agents: Agents, observations: Matrix, scratch: Vector) -> Matrix:
    """The outputs for up to a block of observations."""
    weights, n_rows = agents.weights, len(observations)
    inputs = rows_at(weights, scratch, 0, n_rows)
    for i in range(n_rows):
        _copy(observations[i], inputs[i])
    forward(weights, scratch, n_rows)
    return rows_at(weights, scratch, len(weights.widths) - 1, n_rows)


@vector_kernel
def choose(agents: Agents, observations: Matrix, masks: Flags, first: int, scratch: Vector) -> None:
    """Make and record a decision for each observation, in the rollout's rows from `first` on."""
    head, rollout, n_outputs = agents.head, agents.rollout, masks.shape[1]
    for start in range(0, len(observations), BLOCK):
        seen = observations[start : start + BLOCK]
        outputs, chances = _feed(agents, seen, scratch), scratch[-n_outputs:]
        for i in range(len(seen)):
            row = first + start + i
            _copy(seen[i], rollout.inputs[row])
            _copy(masks[start + i], rollout.masks[row])
            heads.read(head, outputs[i], masks[start + i], chances)
            heads.sample(head, outputs[i], chances, rollout.actions[row])
            rollout.log_chances[row] = heads.log_chance(head, outputs[i], rollout.actions[row])
            rollout.values[row] = outputs[i, n_outputs]


@vector_kernel
def _copy(source: Any, out: Any) -> None:
    for j in range(len(source)):
        out[j] = source[j]


@kernel
def _value(agents: Agents, observations: Matrix, scratch: Vector, out: Vector) -> None:
    for start in range(0, len(out), BLOCK):
        seen = observations[start : start + BLOCK]
        outputs = _feed(agents, seen, scratch)
        for i in range(len(seen)):
            out[start + i] = outputs[i, agents.rollout.masks.shape[1]]


@kernel
def _estimate(
    rollout: Rollout, onward: Vector, scale: float, gamma: float, decay: float, out: Vector
) -> None:
    """Generalised advantage estimation. `onward` holds each agent's value after the last step."""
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
def _add_gradient(
    agents: Agents, loss: _Loss, rows: Any, values: Vector, errors: Vector, out: Vector
) -> None:
    """Add the gradient of the loss, summed over these rows of the rollout."""
    weights, rollout = agents.weights, agents.rollout
    for start in range(0, len(rows), BLOCK):
        block, last = rows[start : start + BLOCK], len(weights.widths) - 1
        inputs = rows_at(weights, values, 0, len(block))
        for i in range(len(block)):
            _copy(rollout.inputs[block[i]], inputs[i])
        forward(weights, values, len(block))
        outputs = rows_at(weights, values, last, len(block))
        own = rows_at(weights, errors, last, len(block))
        for i in range(len(block)):
            _write_errors(agents, loss, block[i], outputs[i], own[i])
        backward(weights, values, errors, len(block), out)


@vector_kernel
def _write_errors(agents: Agents, loss: _Loss, row: int, outputs: Vector, errors: Vector) -> None:
    head, rollout, advantage = agents.head, agents.rollout, loss.advantages[row]
    actions, value = rollout.actions[row], rollout.masks.shape[1]
    heads.read(head, outputs, rollout.masks[row], errors)
    log_ratio = heads.log_chance(head, outputs, actions) - rollout.log_chances[row]
    ratio = math.exp(min(log_ratio, _MAX_LOG_RATIO))
    clipped = (ratio - 1) * np.sign(advantage) >= loss.clip_range
    heads.write_errors(
        head, outputs, errors, actions, advantage * ratio * (not clipped), loss.ent_coef
    )
    errors[value] = 2 * loss.vf_coef * (outputs[value] - loss.targets[row])

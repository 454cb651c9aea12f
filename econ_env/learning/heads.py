"""Action distributions for one agent, with the gradient of PPO's loss in their parameters.

With a `weight` that PPO supplies and an entropy `bonus`, the loss is

    -weight * log p(action) - bonus * entropy
"""

import math
from typing import NamedTuple

import numpy as np

from econ_env.base.economy import Flags
from econ_env.core.jit import inlined, vector_kernel
from econ_env.learning.network import Vector

_ZERO, _ONE = np.float32(0), np.float32(1)
_FARTHEST = np.float32(1e9)  # of a logit from 0, so that it fits 32 bits as a whole number
_FLOOR = np.float32(-30)  # of a logit below the largest: smaller odds would turn denormal
_EXP_SERIES = np.array([64.0**-k / math.factorial(k) for k in range(6, -1, -1)], np.float32)
_LOG_SPREAD_START, _LOG_SPREAD_LOW, _LOG_SPREAD_HIGH = -1.0, -5.0, 0.0


class Head(NamedTuple):
    """`n_actions` independent choices, each among `n_choices` of which a mask closes some.

    With no choices it is one Gaussian number, whose outputs are its mean and its log spread.
    """

    n_actions: int
    n_choices: int

    @property
    def n_outputs(self) -> int:
        return self.n_actions * self.n_choices or 2


GAUSSIAN = Head(1, 0)


@vector_kernel
def read(head: Head, outputs: Vector, mask: Flags, odds: Vector) -> float:
    """Shift each choice's logits to about 0 and below, and fill `odds`. Do this first.

    The odds are never divided by their sum, which saves a pass. The result is the logarithm of
    those sums, for `log_chance`.
    """
    log_total = 0.0
    for k in range(head.n_actions if head.n_choices else 0):
        own = slice(k * head.n_choices, (k + 1) * head.n_choices)
        log_total += np.log(_write_odds(outputs[own], mask[own], odds[own]))
    return log_total


@vector_kernel
def sample(head: Head, outputs: Vector, odds: Vector, actions: Vector) -> None:
    """Replace noise by the actions that it stands for: uniform for a choice, and else normal."""
    if not head.n_choices:
        actions[0] = outputs[0] + math.exp(_log_spread(outputs)) * actions[0]
        return
    for k in range(head.n_actions):
        own, total = odds[k * head.n_choices :], _ZERO
        for j in range(head.n_choices):
            total += own[j]
        left, choice = actions[k] * total, 0
        for j in range(head.n_choices):
            choice = j if own[j] > 0 else choice
            left -= own[j]
            if left < 0:
                break
        actions[k] = choice


@vector_kernel
def log_chance(head: Head, outputs: Vector, actions: Vector, log_total: float) -> float:
    if not head.n_choices:
        return -(_noise(outputs, actions) ** 2) / 2 - _log_spread(outputs)
    chosen = 0.0
    for k in range(head.n_actions):
        chosen += outputs[k * head.n_choices + int(actions[k])]
    return chosen - log_total


@vector_kernel
def write_errors(
    head: Head, outputs: Vector, errors: Vector, actions: Vector, weight: float, bonus: float
) -> None:
    """Write the loss's gradient into `errors`, over the odds that `read` left there."""
    if not head.n_choices:
        noise, log_spread = _noise(outputs, actions), _log_spread(outputs)
        errors[0] = -weight * noise / math.exp(log_spread)
        error = -weight * (noise**2 - 1) - bonus
        beyond = outputs[1] + _LOG_SPREAD_START - log_spread
        errors[1] = error * (error * beyond >= 0)  # from out of range, only back
        return
    for k in range(head.n_actions):
        logits, own = outputs[k * head.n_choices :], errors[k * head.n_choices :]
        total, weighted = _ZERO, _ZERO
        for j in range(head.n_choices):
            total += own[j]
            weighted += own[j] * logits[j]
        # For each choice it is chance * (weight + bonus * (logit - mean logit)).
        level = np.float32((weight - bonus * weighted / total) / total)
        slope = np.float32(bonus / total)
        for j in range(head.n_choices):
            own[j] *= level + slope * logits[j]
        own[int(actions[k])] -= weight


@inlined
def _write_odds(logits: Vector, is_open: Flags, odds: Vector) -> np.float32:
    """Shift the logits, write each one's odds, and return the sum of those."""
    shift, total = _near_largest(logits, is_open), _ZERO
    for j in range(len(logits)):
        logit = min(max(logits[j] - shift, _FLOOR), _ONE)
        logits[j] = logit
        odds[j] = _exp(logit) * np.float32(is_open[j])
        total += odds[j]
    return total


@inlined
def _near_largest(logits: Vector, is_open: Flags) -> np.float32:
    """A whole number within 1 of the largest open logit. Only for those does a maximum use SIMD."""
    largest = np.int32(-_FARTHEST)
    for j in range(len(logits)):
        logit = logits[j] - np.float32(not is_open[j]) * (_FARTHEST + _FARTHEST)
        largest = max(largest, np.int32(min(max(logit, -_FARTHEST), _FARTHEST)))
    return np.float32(largest)


@inlined
def _exp(x: np.float32) -> np.float32:
    """exp(x) from `_FLOOR` to 1. It is the series for x / 64 squared six times, to use SIMD."""
    value = _ZERO
    for term in _EXP_SERIES:
        value = value * x + term
    for _ in range(6):
        value *= value
    return value


@inlined
def _log_spread(outputs: Vector) -> float:
    return min(max(outputs[1] + _LOG_SPREAD_START, _LOG_SPREAD_LOW), _LOG_SPREAD_HIGH)


@inlined
def _noise(outputs: Vector, actions: Vector) -> float:
    return (actions[0] - outputs[0]) / math.exp(_log_spread(outputs))

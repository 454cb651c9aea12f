"""Chooses a trial's parameters. Each trial seeds its own sampler, so resuming repeats no point."""

import json
import math
import random

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState

from baselines.tuning.params import Params
from baselines.tuning.settings import Range, TuningSettings

_N_RANDOM_TRIALS = 6  # before TPE has anything to model


def grid_size(settings: TuningSettings) -> int:
    return math.prod(len(settings.values(key)) for key in settings.space)


def propose(
    study: optuna.Study, settings: TuningSettings, number: int, seed: int, attempt: int
) -> Params:
    """A value for each key of the space, for trial `number`.

    An `attempt` after the first draws at random, since TPE would propose much the same again.
    """
    if settings.search == "grid":
        return _grid_point(settings, sum(bool(t.params) for t in study.get_trials(deepcopy=False)))
    seed = random.Random(f"{seed} {number}" + " again" * attempt).getrandbits(32)
    sampler = (
        TPESampler(n_startup_trials=_N_RANDOM_TRIALS, seed=seed)
        if settings.search == "tpe" and not attempt
        else RandomSampler(seed)
    )
    # Asking a scratch copy lets the real trial be stored in one write, which no kill can cut.
    scratch = optuna.create_study(direction="maximize", sampler=sampler)
    trials = () if attempt else study.get_trials(deepcopy=False)
    scratch.add_trials(t for t in trials if t.params and t.state != TrialState.PRUNED)
    drawn = scratch.ask(distributions(settings)).params
    return {
        k: v if isinstance(settings.space[k], Range) else json.loads(v) for k, v in drawn.items()
    }


def distributions(settings: TuningSettings) -> dict[str, BaseDistribution]:
    found: dict[str, BaseDistribution] = {}
    for key, spec in settings.space.items():
        if not isinstance(spec, Range):  # as JSON, because Optuna's choices cannot be lists
            found[key] = CategoricalDistribution([json.dumps(choice) for choice in spec])
        elif spec.integer:
            found[key] = IntDistribution(int(spec.low), int(spec.high), spec.log)
        else:
            found[key] = FloatDistribution(spec.low, spec.high, spec.log)
    return found


def encode(settings: TuningSettings, params: Params) -> Params:
    """`params` as Optuna stores them."""
    return {
        k: v if isinstance(settings.space[k], Range) else json.dumps(v) for k, v in params.items()
    }


def _grid_point(settings: TuningSettings, index: int) -> Params:
    """Strides through the grid, so that a study that stops early has still covered it evenly."""
    size, params = grid_size(settings), {}
    stride = next(s for s in range(size * 5 // 8, 2 * size) if math.gcd(s, size) == 1)
    index = index * stride % size
    for key in settings.space:
        index, position = divmod(index, len(settings.values(key)))
        params[key] = settings.values(key)[position]
    return params

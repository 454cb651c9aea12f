"""Loads what a two-level run is given: the workers that it starts from, and a fixed planner."""

import copy
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.runs.planner import load_planner
from baselines.two_level.settings import BASELINES, LEARN, baseline_planner, sides_of
from curricula import checks
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import as_planner, rate_setter
from econ_env.planners import Planner, Policy
from econ_env.workers.policies import check_workers, load_workers


def check_sides(config: RunConfig) -> None:
    """Raise now if a file that the run needs is missing, or does not fit."""
    starting_workers(config)
    fixed_planner(config)


def starting_workers(config: RunConfig) -> Policy | None:
    """The workers that the run starts from, if they fit its economy."""
    if (source := sides_of(config).workers.start) is None:
        return None
    policy = load_workers(source)
    check_workers(policy, _sample(config).game)
    return policy


def fixed_planner(config: RunConfig) -> Planner | Policy | None:
    """The planner that plays without learning, if it fits the economy."""
    if (spec := sides_of(config).planner.play) == LEARN:
        return None
    planner: Any = baseline_planner(spec)
    if planner is None and isinstance(spec, str):
        if spec.replace("-", "").isalpha() and not Path(spec).exists():
            raise ValueError(checks.unknown("planner", spec, [LEARN, *BASELINES]))
        planner = load_planner(spec)
    elif planner is None:
        rates = spec if isinstance(spec, list) else [spec] * config.economy.n_brackets
        planner = as_planner(rates)
    batch = _sample(config)
    batch.reset(batch.everyone)
    rate_setter(copy.deepcopy(planner), batch)()  # on a copy, since a baseline remembers
    return planner


def _sample(config: RunConfig) -> PlannerBatch:
    return PlannerBatch(config.env_id, 1, config.env, as_game=True)

"""A two-level run's sides: how its workers learn, whom they start from, and a fixed planner."""

import copy
from pathlib import Path
from typing import Any, cast

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import BASELINES, LEARN, BothSides, baseline_planner
from baselines.storage.planner import load_planner
from curricula import checks
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import as_planner, rate_setter
from econ_env.learning.settings import LearningSettings, Pace
from econ_env.planners import Planner, Policy
from econ_env.workers.policies import check_workers, load_workers


def sides_of(config: RunConfig) -> BothSides:
    return cast(BothSides, config.hyperparameters)


def workers_settings(config: RunConfig) -> LearningSettings:
    """As they stand at the end: the trainer sets the pace. Rollouts end with the episode."""
    own, economy = sides_of(config).workers, config.economy
    n_decisions = economy.n_periods * getattr(economy, "period_length", 1)
    settings = {name: value for name, value in own if name in LearningSettings.model_fields}
    settings |= {name: config.final_value(settings[name]) for name in Pace._fields}
    settings |= {"n_steps": min(own.n_steps, n_decisions), "n_threads": config.workers_threads}
    return LearningSettings.parse(settings)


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

"""Refuses a planner whose actions or observations would mean something else in this env."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy

_SAME_KEYWORDS = "make the env with the keywords that it was trained with"
_SAME_GRID = f"{_SAME_KEYWORDS}, such as rate_min, rate_max and rate_step"
_OWN_WRAPPING = (
    "If it was trained under a wrapper that changes observations, such as {}, give it a predict() "
    "of its own that does the same to the env's raw ones"
)


def acts_continuously(planner: object) -> bool | None:
    """Whether a planner's actions are a `Box`. None if it does not say."""
    if isinstance(planner, Policy):
        return planner.head != "categorical"
    space = getattr(planner, "action_space", None)
    return None if space is None else isinstance(space, spaces.Box)


def check_fit(planner: object, batch: PlannerBatch) -> None:
    """Raise if the planner's spaces or rate grid, as far as it states them, are not the env's."""
    env_id = batch.env_id
    if acts_continuously(planner) not in (None, env_id.continuous):
        raise ValueError(f"this planner's actions fit {env_id.twin}, not {env_id.name}")
    if isinstance(planner, Policy):
        _check_grids(planner, batch)
    observation_space = getattr(planner, "observation_space", None)
    if observation_space is not None:
        _check_observations(observation_space, batch)
    action_space = getattr(planner, "action_space", None)
    if action_space is not None:
        _check_actions(action_space, batch)


def _check_grids(policy: Policy, batch: PlannerBatch) -> None:
    continuous = batch.env_id.continuous
    grids = [grid.tolist() for grid in batch.config.cap_grids]
    trained, here = _rates_meant(policy.grids, continuous), _rates_meant(grids, continuous)
    if trained.shape != here.shape or not np.allclose(trained, here):
        raise ValueError(
            "this policy was not trained as a planner on this env's rate grid. It sets "
            f"{_described(policy.grids, continuous)}, and the env takes "
            f"{_described(grids, continuous)}: {_SAME_GRID}"
        )


def _rates_meant(grids: Sequence[Sequence[float]], continuous: bool) -> Floats:
    """The rates that give actions their meaning: every level, or each range's two ends."""
    parts = [[grid[0], grid[-1]] if continuous else grid for grid in grids]
    return np.array([rate for part in parts for rate in part], float)


def _described(grids: Sequence[Sequence[float]], continuous: bool) -> str:
    ranges = []
    for grid in grids:
        levels = "" if continuous else f" in {len(grid)} levels"
        ranges.append(f"from {grid[0] + 0.0:.6g} to {grid[-1] + 0.0:.6g}{levels}")
    return f"{len(grids)} rates {' or '.join(dict.fromkeys(ranges))}".rstrip()


def _check_observations(trained: spaces.Space, batch: PlannerBatch) -> None:
    """The bounds of the observed rates are those of the actions, so this checks their range too."""
    government = batch.government
    here = government.observation_space()
    if not isinstance(trained, spaces.Box) or trained.shape != here.shape:
        raise ValueError(
            f"this planner's observation space has the shape {trained.shape}, and the env's has "
            f"{here.shape}. {_OWN_WRAPPING.format('VecFrameStack')}. Otherwise, {_SAME_KEYWORDS}"
        )
    differs = ~(np.isclose(trained.low, here.low) & np.isclose(trained.high, here.high))
    if not differs.any():
        return
    rates = slice(1, 1 + len(government.instrument_names))  # which follow the cap
    is_another_range = differs[rates].any() and not differs[rates.stop :].any()
    i = rates.start + differs[rates].argmax() if is_another_range else differs.argmax()
    difference = (
        f"it was trained with {government.observation_names[i]} from {trained.low[i]:g} to "
        f"{trained.high[i]:g}, and here that is from {here.low[i]:g} to {here.high[i]:g}"
    )
    if is_another_range:
        raise ValueError(
            f"this planner's rate grid is not the env's: {difference}. So {_SAME_GRID}"
        )
    raise ValueError(
        f"this planner's observation space is not the env's: {difference}. "
        f"{_OWN_WRAPPING.format('NormalizeObservation')}. Otherwise, {_SAME_KEYWORDS}"
    )


def _check_actions(trained: spaces.Space, batch: PlannerBatch) -> None:
    here = batch.government.action_space()
    if isinstance(trained, spaces.Box) and isinstance(here, spaces.Box):
        fits = np.array_equal([trained.low, trained.high], [here.low, here.high])
    else:
        fits = trained == here
    if not fits:
        raise ValueError(
            f"this planner's actions would be read on another rate grid: its action space is "
            f"{trained}, and the env's is {here}. So {_SAME_GRID}"
        )

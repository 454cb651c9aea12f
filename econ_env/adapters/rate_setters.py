"""Lets any kind of planner set a batch's rates."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.models import input_scaling
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import FixedRates


def as_planner(planner: Any) -> Any:
    """A baseline planner, or something with `predict`."""
    if isinstance(planner, list | tuple | np.ndarray):
        return FixedRates(planner)
    if isinstance(planner, type):
        raise TypeError(f"planner must be an instance: pass {planner.__name__}()")
    if not (isinstance(planner, Planner) or hasattr(planner, "predict")):
        raise TypeError(
            "planner must be a list of rates, a baseline planner or have SB3's predict(), "
            f"got {planner!r:.80}"
        )
    return planner


def rate_setter(planner: Any, batch: PlannerBatch) -> Callable[[], None]:
    """A function that sets the next period's rates, in a batch that was just reset.

    It is no closure, so that a copy of an env that holds it sets the copy's rates.
    """
    if isinstance(planner, Planner):
        planner.reset(batch.economy)
        return partial(_ask_baseline, planner, batch)
    _check_fit(planner, batch)
    scale = input_scaling(planner)
    accepted = set(inspect.signature(planner.predict).parameters)
    return partial(_ask_model, planner, batch, accepted, {"state": None}, scale)


def _ask_baseline(planner: Planner, batch: PlannerBatch) -> None:
    batch.government.decree(planner.act(batch.economy.incomes()))


def _ask_model(
    model: Any, batch: PlannerBatch, accepted: set[str], memory: dict[str, Any], scale: Any
) -> None:
    government = batch.government
    offered = {"deterministic": True, "episode_start": government.clock["period"] == 0, **memory}
    if not government.continuous:
        offered["action_masks"] = government.masks()
    keywords = {name: value for name, value in offered.items() if name in accepted}
    observations = scale(batch.observe()) if scale else batch.observe()
    actions, memory["state"] = model.predict(observations, **keywords)
    shape = government.rates.shape
    for_all = np.ndim(actions) == len(government.action_space().shape or ())
    government.enact(actions, batch.everyone, shape[1:] if for_all else shape)


def acts_continuously(model: Any) -> bool | None:
    """Whether a model's actions are a `Box`. None if it does not say."""
    if isinstance(model, Policy):
        return model.head != "categorical"
    if hasattr(model, "action_space"):
        return np.issubdtype(model.action_space.dtype, np.floating)
    return None


def _check_fit(model: Any, batch: PlannerBatch) -> None:
    """Refuse a model whose actions would mean other rates here than in training."""
    continuous = acts_continuously(model)
    if isinstance(model, Policy):
        grid, own = (
            np.hstack([[], *([each[0], each[-1]] if continuous else each for each in grids)])
            for grids in (batch.config.cap_grids, model.grids)
        )
        if own.shape != grid.shape or not np.allclose(own, grid):
            raise ValueError("this policy was not trained as a planner on this env's rate grid")
    if continuous not in (None, batch.env_id.continuous):
        raise ValueError(f"this planner's actions fit {batch.env_id.twin}, not {batch.env_id.name}")

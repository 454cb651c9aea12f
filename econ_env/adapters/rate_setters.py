"""Takes any kind of planner, and lets it set a batch's rates."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.fit import check_fit
from econ_env.adapters.models import Observations, input_scaling
from econ_env.economics.brackets import Floats
from econ_env.planners import Planner
from econ_env.planners.simple import FixedRates


class Predictor(Protocol):
    """A `Policy`, an SB3 model, or anything else with SB3's `predict`."""

    def predict(self, observation: Observations, /) -> tuple[ArrayLike, Any]: ...


ActionFunction: TypeAlias = Callable[[Observations], ArrayLike]
Player: TypeAlias = Planner | Predictor
PlannerLike: TypeAlias = Player | ActionFunction | Sequence[float] | Floats


def as_planner(planner: PlannerLike) -> Player:
    """Take a planner in any form that users may give, as a baseline or as a predictor."""
    if isinstance(planner, list | tuple | np.ndarray):
        return FixedRates(planner)
    if isinstance(planner, type):
        raise TypeError(f"planner must be an instance: pass {planner.__name__}()")
    if isinstance(planner, Planner) or hasattr(planner, "predict"):
        return planner
    if callable(planner):
        return _FunctionPlanner(planner)
    raise TypeError(
        "planner must be a list of rates, a baseline planner, a function from observations to "
        f"actions, or have SB3's predict(), got {planner!r:.80}"
    )


def rate_setter(planner: Player, batch: PlannerBatch) -> Callable[[], None]:
    """A function that sets the next period's rates, in a batch that was just reset.

    It is no closure, so that a copy of an env that holds it sets the copy's rates.
    """
    if isinstance(planner, Planner):
        planner.reset(batch.economy)
        return partial(_ask_baseline, planner, batch)
    check_fit(planner, batch)
    return Consultation(planner, batch).set_rates


def _ask_baseline(planner: Planner, batch: PlannerBatch) -> None:
    batch.government.decree(planner.act(batch.economy.incomes()))


class Consultation:
    """Asks a predictor for its actions through one episode of a batch, and keeps its state."""

    def __init__(self, predictor: Predictor, batch: PlannerBatch) -> None:
        self._predictor, self._batch = predictor, batch
        self._scale = input_scaling(predictor)
        self._accepted = set(inspect.signature(predictor.predict).parameters)
        self._state = None

    def actions(self) -> ArrayLike:
        government = self._batch.government
        offered = {
            "deterministic": True,
            "episode_start": government.clock["period"] == 0,
            "state": self._state,
        }
        if not government.continuous:
            offered["action_masks"] = government.mask.open_rates()
        keywords = {name: value for name, value in offered.items() if name in self._accepted}
        observations = self._batch.observe()
        if self._scale:
            observations = self._scale(observations)
        answer = self._predictor.predict(observations, **keywords)
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise TypeError(
                f"{type(self._predictor).__name__}.predict must return a tuple (actions, state), "
                f"as SB3's does, and returned a {type(answer).__name__}: end it with `return "
                "actions, None`, or pass a plain function that returns only the actions"
            )
        actions, self._state = answer
        return actions

    def set_rates(self) -> None:
        government, actions = self._batch.government, self.actions()
        shape = government.rates.shape
        is_for_all = np.ndim(actions) == len(government.action_space().shape or ())
        government.enact(actions, self._batch.everyone, shape[1:] if is_for_all else shape)


class _FunctionPlanner:
    """A plain function from a batch of observations to a batch of actions."""

    def __init__(self, function: ActionFunction) -> None:
        self._function = function

    def predict(self, observation: Observations) -> tuple[ArrayLike, None]:
        actions = self._function(observation)
        if isinstance(actions, tuple) and len(actions) == 2 and actions[1] is None:
            raise TypeError(
                "a planner that is a function must return only the actions, and this one returned "
                "(actions, state): pass the model itself, and not its predict"
            )
        return actions, None

"""Plays a planner for one episode per seed."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import FixedRates

MAX_EVALUATED_PERIODS = 10_000_000
_WORKERS_PER_BATCH = 1_000_000


class Episodes(NamedTuple):
    """Episode i is the first that an env plays after `reset(seed=seed + i)`."""

    env_id: str
    env_kwargs: Mapping[str, Any] | None = None
    n_episodes: int = 100
    seed: int = 0

    def batches(self, tax_cap: float | None = None) -> Iterator[PlannerBatch]:
        """The episodes, just reset, in as many batches as memory needs."""
        config = registry.find(self.env_id).configure(self.env_kwargs)
        most = MAX_EVALUATED_PERIODS // config.n_periods
        n_episodes = checks.integer("n_episodes", self.n_episodes, 1, most)
        size = min(1024, max(1, _WORKERS_PER_BATCH // config.n_workers))
        for first in range(0, n_episodes, size):
            batch = PlannerBatch(self.env_id, min(size, n_episodes - first), self.env_kwargs)
            batch.government.set_tax_cap(config.largest_rate if tax_cap is None else tax_cap)
            batch.seed(checks.integer("seed", self.seed) + first)
            batch.reset(batch.everyone)
            yield batch

    def play(self, planner: Any, tax_cap: float | None = None) -> tuple[NDArray[Any], Floats]:
        """Each period's outcome, (episodes, periods), and rates, (episodes, periods, brackets)."""
        planner = as_planner(planner)
        if isinstance(planner, Planner):
            planner.start(checks.integer("seed", self.seed))
        outcomes, rates = [], []
        for batch in self.batches(tax_cap):
            periods = [
                (batch.economy.outcome.copy(), batch.government.rates.copy())
                for _ in play_periods(planner, batch)
            ]
            outcomes.append(np.stack([outcome for outcome, _ in periods], axis=1))
            rates.append(np.stack([applied for _, applied in periods], axis=1))
        return np.concatenate(outcomes), np.concatenate(rates)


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


def play_periods(planner: Any, batch: PlannerBatch) -> Iterator[int]:
    """Play a batch that was just reset to its horizon, yielding after each period."""
    set_rates = (_baseline if isinstance(planner, Planner) else _model)(planner, batch)
    for period in range(batch.config.n_periods):
        set_rates()
        batch.play(batch.everyone)
        yield period


def _baseline(planner: Planner, batch: PlannerBatch) -> Callable[[], None]:
    planner.reset(batch.economy)
    return lambda: batch.government.decree(planner.act(batch.economy.incomes()))


def _model(model: Any, batch: PlannerBatch) -> Callable[[], None]:
    government, memory = batch.government, {"state": None}
    _check_fit(model, batch)
    accepted = inspect.signature(model.predict).parameters

    def set_rates() -> None:
        offered = {
            "deterministic": True,
            "episode_start": government.clock["period"] == 0,
            **memory,
        }
        if not government.continuous:
            offered["action_masks"] = government.masks()
        keywords = {name: value for name, value in offered.items() if name in accepted}
        actions, memory["state"] = model.predict(batch.observe(), **keywords)
        shape = government.rates.shape
        government.enact(actions, batch.everyone, shape[1:] if np.ndim(actions) == 1 else shape)

    return set_rates


def _check_fit(model: Any, batch: PlannerBatch) -> None:
    """Refuse a model whose actions would mean other rates here than in training."""
    if isinstance(model, Policy):
        continuous = model.head != "categorical"
        grid, own = batch.config.rate_grid, np.asarray(model.rate_grid or [np.nan])
        if continuous:
            grid, own = grid[[0, -1]], own[[0, -1]]
        if own.shape != grid.shape or not np.allclose(own, grid):
            raise ValueError("this policy was not trained as a planner on this env's rate grid")
    elif hasattr(model, "action_space"):
        continuous = np.issubdtype(model.action_space.dtype, np.floating)
    else:
        return
    if continuous != batch.env_id.continuous:
        raise ValueError(f"this planner's actions fit {batch.env_id.twin}, not {batch.env_id.name}")

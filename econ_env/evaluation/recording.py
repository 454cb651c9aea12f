"""Records one episode of any economy: its full log, each worker's totals, and frames for a GIF."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import as_planner
from econ_env.economics.brackets import Floats
from econ_env.economy import Scene
from econ_env.evaluation.play import Episodes, play_periods
from econ_env.labor.config import LaborConfig
from econ_env.planners import Planner

Columns = dict[str, NDArray[Any]]

MAX_ROWS = 5_000_000


def record_episode(
    planner: Any,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    n_frames: int = 50,
    tax_cap: float | None = None,
) -> "Recording":
    """Play the episode of this seed as `evaluate` does, and keep all that happened.

    `n_frames` is the most that `frames()` will draw, evenly spaced and ending with the last step.
    """
    is_labor = isinstance(registry.find(env_id).configure(env_kwargs), LaborConfig)
    planner, seed = as_planner(planner), checks.integer("seed", seed)
    n_frames = checks.integer("n_frames", n_frames, 1, 10_000)
    batch = next(Episodes(env_id, env_kwargs, 1, seed).batches(tax_cap, as_game=not is_labor))
    recording = (_LaborRecording if is_labor else _WorldRecording)(batch, n_frames)
    recording._play(planner, seed)
    return recording


class Recording(ABC):
    """One episode. `rates` has a row for each period."""

    rates: Floats

    def __init__(self, batch: PlannerBatch, n_steps: int, n_frames: int) -> None:
        if (n_rows := n_steps * batch.config.n_workers) > MAX_ROWS:
            raise ValueError(
                f"this episode's log would have {n_rows:,} rows, over the limit of {MAX_ROWS:,}: "
                "record fewer periods or workers"
            )
        self._batch = batch
        self._framed = set(np.linspace(n_steps, 0, n_frames, endpoint=False).astype(int).tolist())
        self._steps: list[Columns] = []
        self._scenes: list[Scene] = []

    def table(self) -> Columns:
        """The log as equal-length columns, with a row for each step and worker."""
        return {name: column.ravel() for name, column in self._log().items()}

    @abstractmethod
    def totals(self) -> Columns:
        """The episode's sums and final holdings, with an entry for each worker."""

    def frames(self) -> list[NDArray[np.uint8]]:
        """RGB pictures, all of one size."""
        return [self._batch.env_id.family.render.rgb_array(scene) for scene in self._scenes]

    @abstractmethod
    def _log(self) -> Columns:
        """Columns of shape (steps, workers)."""

    def _play(self, planner: Any, seed: int) -> None:
        if isinstance(planner, Planner):
            planner.start(seed)
        self.rates = np.array([self._end_period() for _ in play_periods(planner, self._batch)])

    def _end_period(self) -> Floats:
        return self._batch.government.rates[0].copy()

    def _note(self, scene: Scene, facts: Columns) -> None:
        self._steps.append(facts)
        if len(self._steps) in self._framed:
            self._scenes.append(scene)

    def _stacked(self) -> Columns:
        return {name: np.stack([step[name] for step in self._steps]) for name in self._steps[0]}

    def _marginal_rates(self, incomes: Floats, periods: NDArray[Any]) -> Floats:
        """The rate on the next coin. A loss pays nothing."""
        brackets = np.searchsorted(self._batch.config.bracket_cutoffs, incomes, side="right") - 1
        return np.where(brackets >= 0, self.rates[periods, brackets], 0.0)


class _LaborRecording(Recording):
    def __init__(self, batch: PlannerBatch, n_frames: int) -> None:
        super().__init__(batch, batch.config.n_periods, n_frames)

    def totals(self) -> Columns:
        log = self._log()
        summed = ("hours", "income", "tax", "transfer", "coin", "utility")
        fixed = {name: log[name][0] for name in ("worker", "skill")}
        return fixed | {name: log[name].sum(axis=0) for name in summed}

    def _end_period(self) -> Floats:
        scene = self._batch.scene(0)
        self._note(scene, scene.snapshot)
        return super()._end_period()

    def _log(self) -> Columns:
        log = self._stacked()
        period, worker = _indices(log["income"])
        log["transfer"] = log["coin"] - log["income"] + log["tax"]
        log["marginal_rate"] = self._marginal_rates(log["income"], period)
        return {"period": period, "worker": worker} | log


class _WorldRecording(Recording):
    _HELD = ("coin", "wood", "stone", "labor", "utility")
    _GOODS = ("gathered", "bought", "sold")
    _FLOWS = (
        *(f"{resource}_{what}" for what in _GOODS for resource in ("wood", "stone")),
        *("built", "sales", "purchases", "tax", "transfer"),
    )

    def __init__(self, batch: PlannerBatch, n_frames: int) -> None:
        assert batch.workers is not None
        self._world: Any = batch.game
        config: Any = batch.config
        batch.workers.after_step = self._end_tick
        super().__init__(batch, config.n_periods * config.period_length, n_frames)

    def totals(self) -> Columns:
        last = self._steps[-1]
        return {
            "worker": np.arange(len(last["coin"])),
            **{what: last[f"wood_{what}"] + last[f"stone_{what}"] for what in self._GOODS},
            "build_income": last["built"] * last["build_payment"],
            "trade_income": last["sales"] - last["purchases"],
            **{name: last[name].copy() for name in (*self._FLOWS, *self._HELD, "build_payment")},
        }

    def _end_tick(self) -> None:
        world, tick = self._world, len(self._steps) + 1
        scene = self._batch.scene(0, when=f"tick {tick:,}")
        facts = {k: v for k, v in scene.snapshot.items() if k not in ("stocked", "house_owner")}
        facts |= {
            "action": world.worker_actions[0].copy(),
            "reward": world.worker_rewards[0].copy(),
        }
        if world.steps_into_period == 0:  # the tax has just been paid on it
            facts["income_so_far"] = facts["income"]
        self._note(scene, facts)

    def _log(self) -> Columns:
        from econ_env.world.actions import ACTION_NAMES

        log = self._stacked()
        tick, worker = _indices(log["coin"])
        period = tick // self._world.config.period_length
        flows = {name: np.diff(log[name], axis=0, prepend=0) for name in self._FLOWS}
        return {
            **{"tick": tick, "period": period, "worker": worker, "action": log["action"]},
            "action_name": np.array(ACTION_NAMES)[log["action"]],
            **{"row": log["position"][..., 0], "column": log["position"][..., 1]},
            **{name: log[name] for name in (*self._HELD, "reward", "income_so_far")},
            **flows,
            "build_income": flows["built"] * log["build_payment"],
            "marginal_rate": self._marginal_rates(log["income_so_far"], period),
        }


def _indices(column: NDArray[Any]) -> list[NDArray[np.int64]]:
    """The step and the worker of each entry."""
    return list(np.indices(column.shape))

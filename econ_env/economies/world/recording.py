"""An episode of the world, with a row for each tick and worker."""

from typing import Any

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economies.world.actions import ACTION_NAMES
from econ_env.evaluation.recording import Columns, Recording


class WorldRecording(Recording):
    _by_tick = True
    _HELD = ("coin", "wood", "stone", "labor", "utility")
    _GOODS = ("gathered", "bought", "sold")
    _FLOWS = (
        *(f"{resource}_{what}" for what in _GOODS for resource in ("wood", "stone")),
        *("built", "sales", "purchases", "tax", "transfer"),
    )

    def __init__(self, batch: PlannerBatch, n_frames: int) -> None:
        assert batch.workers is not None
        self._world: Any = batch.game
        batch.workers.after_step = self._end_tick
        super().__init__(batch, n_frames)

    def totals(self) -> Columns:
        last = self._steps[-1]
        return {
            "worker": np.arange(len(last["coin"])),
            **{what: last[f"wood_{what}"] + last[f"stone_{what}"] for what in self._GOODS},
            "build_income": last["built"] * last["build_payment"],
            "trade_income": last["sales"] - last["purchases"],
            **{name: last[name].copy() for name in (*self._FLOWS, *self._HELD, "build_payment")},
        }

    def _shape(self) -> tuple[int, int]:
        config = self._batch.config
        return config.n_periods * config.period_length, config.n_workers

    def _end_period(self) -> None:
        """Close a period whose last tick has been noted."""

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
        log = self._stacked()
        tick, worker = np.mgrid[: len(log["coin"]), : self._world.config.n_workers]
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

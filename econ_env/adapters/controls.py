"""What `env.unwrapped` offers, and what vector envs offer for each of their replicas."""

import copy
import math
import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from curricula import Curriculum, Gate, Schedule, checks
from curricula.curriculum import clock_of
from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags
from econ_env.planners import Policy
from econ_env.workers.choosing import frozen_workers, holds_workers
from econ_env.workers.learning import LearningWorkers

RENDER_MODES = ("ansi", "rgb_array")


class ReplicaControls:
    render_mode: str | None

    def __init__(self, batch: PlannerBatch, replica: int, render_mode: str | None) -> None:
        self._batch, self._replica = batch, replica
        self.render_mode = check_render_mode(render_mode)

    @property
    def config(self) -> Any:
        """The env's keywords, with defaults filled in."""
        return self._batch.config

    @property
    def annealing(self) -> tuple[Schedule | Gate | None, int, float]:
        """For trainers: the env's own schedule, its `n_periods`, and the cap when fully open."""
        return self.config.tax_annealing_schedule, self.config.n_periods, self.config.largest_rate

    @property
    def own_clock(self) -> str | None:
        return clock_of(self.config.tax_annealing_schedule)

    @property
    def batch_id(self) -> tuple[int, int]:
        """The same for the replicas of one batch, through any wrapper, and for no others."""
        return os.getpid(), id(self._batch)

    @property
    def n_played(self) -> int:
        """Tax periods, over all episodes."""
        return int(self._batch.government.clock["n_played"][self._replica])

    def open_cap(self) -> tuple[float, float]:
        """The cap that actions meet, which a mask around the env lowers, and the largest cap."""
        return self.tax_cap, self.config.largest_rate

    @property
    def mask_opening(self) -> bool:
        """Whether the env's own schedule or gate may still change the cap."""
        return self._batch.government.is_opening(self._replica)

    @property
    def curriculum(self) -> Curriculum:
        """A copy of the env's own curriculum, as it stands for this replica."""
        government = self._batch.government
        curriculum = copy.deepcopy(government.curriculum)
        if not curriculum.is_gated:
            period, n_played, *_ = government.clock.item(self._replica)
            curriculum.load_state_dict({"steps": n_played, "steps_at_change": n_played - period})
        return curriculum

    @property
    def usual_gain(self) -> float:
        """The size of one period's reward, which is the unit of `mask_penalty`."""
        return self._batch.usual_gain

    @property
    def workers_learn(self) -> bool:
        return isinstance(self._batch.workers, LearningWorkers)

    @property
    def workers(self) -> Policy:
        """A copy of the workers as they are now."""
        policy = self._batch.workers.policy if self._batch.workers else None
        if policy is None:
            raise AttributeError("no network plays this env's workers: see the Learning ids")
        return policy

    def set_workers(self, workers: Any) -> None:
        """Let these workers play every replica, frozen: a `Policy`, its file or a run folder."""
        if self._batch.workers is None:
            raise ValueError(
                "this env plays its own workers: make it with workers=, or a Learning id"
            )
        self._batch.workers = frozen_workers(self._batch.game, workers)

    def follow(self, tax_cap: float | None, workers: Policy | None, insist: bool = False) -> None:
        """Judge a training in every replica: under its cap, with its workers, and with no penalty.

        Workers whom the user chose and froze stay, unless you `insist`. Exact and scripted ones
        always do.
        """
        batch, config = self._batch, self.config
        batch.mask_penalty, batch.set_aside = 0, batch.set_aside or [batch.workers]
        batch.government.set_tax_cap(
            min(config.largest_rate, math.inf if tax_cap is None else tax_cap)
        )
        are_chosen = not batch.env_id.learns or (config.workers and not config.workers_learn)
        if batch.workers and workers and (not are_chosen or (insist and batch.workers.policy)):
            self.set_workers(workers)

    def stop_following(self) -> bool:
        """Returns whether it was following."""
        batch = self._batch
        if was_following := bool(batch.set_aside):
            batch.workers, batch.mask_penalty = batch.set_aside.pop(), self.config.mask_penalty
            batch.government.set_tax_cap(None)
        return was_following

    def learned_state(self) -> dict[str, Any]:
        """What outlasts the episodes: the workers' network and optimiser, a gate and the clock."""
        own = {"completions": self.completions, "clock": self.own_clock}
        return self._batch.shared_state(with_rollout=False) | own

    def load_learned_state(self, state: Mapping[str, Any], timesteps: int = 0) -> None:
        """Restore that in every replica. The next reset begins episodes that are new to a training
        that has taken these `timesteps`, whatever its seed."""
        batch = self._batch
        if not batch.env_id.learns and holds_workers(state):
            raise ValueError(
                f"this training had workers who learn, and those of {batch.env_id.name} do not: go "
                "on in the id that it began in"
            )
        batch.load_shared_state(state)
        batch.government.set_completions(state["completions"])
        batch.resumed_at = timesteps

    @property
    def observation_names(self) -> list[str]:
        return list(self._batch.government.observation_names)

    @property
    def instrument_names(self) -> list[str]:
        """What the planner sets, in the order of the action and of `info["rates"]`."""
        return list(self._batch.government.instrument_names)

    @property
    def completions(self) -> int:
        """Tax periods played, divided by `n_periods`."""
        return self.n_played // self.config.n_periods

    @property
    def tax_cap(self) -> float:
        """The largest rate magnitude that this episode allows."""
        return float(self._batch.government.clock["cap"][self._replica])

    def set_completions(self, n: int) -> None:
        """Set the clock. The cap follows now if the episode has had no step, else at reset."""
        self._batch.government.set_completions(n, self._replica)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        """Override the env's clock until given None.

        Applies now if the episode has had no step, and otherwise, or with `now=False`, from the
        next reset.
        """
        self._batch.government.set_tax_cap(rate, self._replica, now)

    def action_masks(self) -> Flags:
        """Which grid rates are open: flat, instrument by instrument."""
        return self._batch.government.masks(slice(self._replica, self._replica + 1))[0]

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Copies of the workers' arrays."""
        return self._batch.economy.snapshot(self._replica)

    def render(self) -> Any:
        return self._batch.render(self._replica, self.render_mode) if self.render_mode else None

    def state_dict(self) -> dict[str, Any]:
        """The whole state, random stream included, as arrays that `np.savez` can store."""
        return self._batch.state_dict(self._replica)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the state of an env that had the same keywords."""
        self._batch.load_state_dict(state, self._replica)


def check_render_mode(mode: str | None) -> str | None:
    return mode and checks.one_of("render_mode", mode, RENDER_MODES)

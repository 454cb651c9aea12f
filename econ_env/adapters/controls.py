"""What `env.unwrapped` offers, and what vector envs offer for each of their replicas."""

import copy
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from curricula import Curriculum, checks
from curricula.curriculum import Timetable, clock_of
from econ_env.adapters.batch import PlannerBatch
from econ_env.base.economy import Flags
from econ_env.planners import Policy
from econ_env.workers.choosing import frozen_workers, holds_workers
from econ_env.workers.learning import LearningWorkers

RENDER_MODES = ("ansi", "rgb_array")


class MaskFacts(NamedTuple):
    """What a trainer must know of an env. It is plain data, so that it can come from a process."""

    n_periods: int
    n_instruments: int
    largest_rate: float
    is_cumulative: bool  # whether an episode's welfare and productivity are its last period's
    own_clock: str | None  # what the env's own curriculum reads, if it has one
    complaint: str | None  # of that curriculum, were training to end now
    period: int  # within the episode


class ReplicaControls:
    """One replica's cap, clock, workers and state."""

    render_mode: str | None

    def __init__(self, batch: PlannerBatch, replica: int, render_mode: str | None) -> None:
        self._batch, self._replica = batch, replica
        self.render_mode = check_render_mode(render_mode)

    @property
    def config(self) -> Any:
        """The env's keywords, with defaults filled in."""
        return self._batch.config

    @property
    def mask_facts(self) -> MaskFacts:
        batch, config = self._batch, self.config
        return MaskFacts(
            n_periods=config.n_periods,
            n_instruments=config.n_instruments,
            largest_rate=config.largest_rate,
            is_cumulative=batch.economy.cumulative,
            own_clock=clock_of(config.tax_annealing_schedule),
            complaint=batch.mask.curriculum.complaint(),
            period=int(batch.government.clock["period"][self._replica]),
        )

    def mask_timetable(self) -> Timetable | None:
        """When the env's own schedule moves, in this replica's steps."""
        return self._batch.mask.curriculum.timetable(self.config.n_periods)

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
        """Whether the env's own schedule or teacher may still change the cap."""
        return self._batch.mask.is_opening(self._replica)

    @property
    def curriculum(self) -> Curriculum:
        """A copy of the env's own curriculum, as it stands for this replica."""
        curriculum = copy.deepcopy(self._batch.mask.curriculum)
        if not curriculum.is_taught:
            began_at = self.n_played - self.mask_facts.period
            curriculum.load_state_dict({"steps": self.n_played, "steps_at_change": began_at})
        return curriculum

    @property
    def usual_gain(self) -> float:
        """The size of one period's reward, which is the unit of `mask_penalty`."""
        return self._batch.mask.usual_gain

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

    def set_workers(self, workers: Policy | str | os.PathLike[str]) -> None:
        """Let these workers play every replica, frozen: a `Policy`, its file or a run folder."""
        if self._batch.workers is None:
            raise ValueError(
                "this env plays its own workers: make it with workers=, or a Learning id"
            )
        if self._batch.task:
            raise ValueError(
                f"the task {self._batch.task} fixes its workers, so set_workers is refused. To "
                "evaluate with the training's workers, pass the envs to "
                "CurriculumCallback(eval_envs=...)"
            )
        self._batch.workers = frozen_workers(self._batch.game, workers)

    def follow(self, tax_cap: float | None, workers: Policy | None, insist: bool = False) -> None:
        """Judge a training in every replica: under its cap, with its workers, and with no penalty.

        Workers whom the user chose and froze stay, unless you `insist`. Exact and scripted ones
        always do.
        """
        batch, config = self._batch, self.config
        if not batch.set_aside:
            batch.set_aside.append(batch.workers)
        batch.mask.penalty_scale = 0
        largest = config.largest_rate
        batch.mask.set_tax_cap(largest if tax_cap is None else min(tax_cap, largest))
        if not (workers and batch.workers):
            return
        are_chosen = not batch.env_id.learns or (config.workers and not config.workers_learn)
        if not are_chosen or (insist and batch.workers.policy):
            batch.workers = frozen_workers(batch.game, workers)

    def stop_following(self) -> bool:
        """Take back the env's own cap, workers and penalty. Returns whether it was following."""
        batch = self._batch
        if not batch.set_aside:
            return False
        batch.workers = batch.set_aside.pop()
        batch.mask.penalty_scale = self.config.mask_penalty
        batch.mask.set_tax_cap(None)
        return True

    def learned_state(self) -> dict[str, Any]:
        """What outlasts the episodes: the workers' network and optimiser, and the curriculum."""
        clock = {"completions": self.completions, "clock": self.mask_facts.own_clock}
        return self._batch.shared_state(with_rollout=False) | clock

    def load_workers_state(self, state: Mapping[str, Any], timesteps: int) -> None:
        """Restore the workers of a `learned_state`, in every replica.

        The next reset begins episodes that are new to a training that has taken these `timesteps`,
        whatever its seed.
        """
        batch = self._batch
        if not batch.env_id.learns and holds_workers(state):
            raise ValueError(
                f"this training had workers who learn, and those of {batch.env_id.name} do not: go "
                "on in the id that it began in"
            )
        if batch.workers:
            batch.workers.load_state_dict(state)
        batch.resumed_at = timesteps

    def load_curriculum_state(self, state: Mapping[str, Any]) -> None:
        """Restore the clock and any teacher of a `learned_state`, in every replica."""
        self._batch.load_teachers_state(state)
        self._batch.mask.curriculum.abandon_episodes()
        self._batch.government.set_completions(state["completions"])

    def restart_curriculum(self) -> None:
        """Set the env's own clock and any teacher back to their start, in every replica."""
        self._batch.mask.curriculum.restart()
        self._batch.government.set_completions(0)

    def rewind(self) -> None:
        """Let the next reset draw the present episodes again, if they have had no step."""
        self._batch.rewind()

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
        return float(self._batch.mask.state["cap"][self._replica])

    def set_completions(self, n: int) -> None:
        """Set the clock. The cap follows now if the episode has had no step, else at reset."""
        self._batch.government.set_completions(n, self._replica)

    def set_tax_cap(self, rate: float | None, *, now: bool = True) -> None:
        """Override the env's clock until given None.

        Applies now if the episode has had no step, and otherwise, or with `now=False`, from the
        next reset.
        """
        self._batch.mask.set_tax_cap(rate, self._replica, now)

    def action_masks(self) -> Flags:
        """Which grid rates are open: flat, instrument by instrument."""
        return self._batch.mask.open_rates(slice(self._replica, self._replica + 1))[0]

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

"""Records one episode of any economy: its full log, each worker's totals, and frames for a GIF."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import PlannerLike, Player, as_planner
from econ_env.base.economy import Scene
from econ_env.economics.brackets import Floats
from econ_env.evaluation.flat_search import searched
from econ_env.evaluation.play import Episodes, play_periods
from econ_env.evaluation.score import as_trained, assess
from econ_env.planners import Planner

Columns = dict[str, NDArray[Any]]

MAX_ROWS = 5_000_000


def record_episode(
    planner: PlannerLike,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    n_frames: int = 50,
    tax_cap: float | None = None,
) -> "Recording":
    """Play one episode as `evaluate` does, and keep all that happened.

    Args:
        planner: Anything that `evaluate` takes as a planner.
        env_id: The economy's Gymnasium id.
        env_kwargs: The env's keywords. None keeps their defaults.
        seed: The seed of the episode.
        n_frames: The most pictures that `frames()` will draw, up to 10,000.
        tax_cap: The cap that a model plays under. None is the one that its training reached.

    Returns:
        The episode's log, totals and pictures.
    """
    family = registry.find(env_id).family
    kind = family.recording or Recording
    planner, seed = as_planner(planner), checks.integer("seed", seed)
    n_frames = checks.integer("n_frames", n_frames, 1, 10_000)
    episodes, tax_cap = as_trained(planner, Episodes(env_id, env_kwargs, 1, seed), tax_cap)
    planner = searched(planner, episodes, assess)
    batch = next(episodes.batches(tax_cap, as_game=kind._by_tick))
    recording = kind(batch, n_frames)
    recording._play(planner, seed)
    return recording


class Recording:
    """One episode, as `record_episode` returns it.

    The log has a row for each step and worker. Where an economy has no list of workers, it has the
    rates and the reported figures of each period.

    Args:
        batch: The env that plays the episode, which `record_episode` makes.
        n_frames: The most pictures that `frames` will draw.

    Attributes:
        rates: The rates that were set, with a row for each period.
    """

    rates: Floats
    _by_tick = False  # whether the log has steps within a period

    def __init__(self, batch: PlannerBatch, n_frames: int) -> None:
        self._batch = batch
        n_steps, n_columns = self._shape()
        n_rows = n_steps * n_columns
        if n_rows > MAX_ROWS:
            raise ValueError(
                f"this episode's log would have {n_rows:,} rows, over the limit of {MAX_ROWS:,}: "
                "record fewer periods or workers"
            )
        self._framed = set(np.linspace(n_steps, 0, n_frames, endpoint=False).astype(int).tolist())
        self._steps: list[Columns] = []
        self._scenes: list[Scene] = []

    def table(self) -> Columns:
        """Give the whole log.

        Returns:
            Columns of equal length, by name, as `pandas.DataFrame` takes them.
        """
        return {name: column.ravel() for name, column in self._log().items()}

    def totals(self) -> Columns:
        """Give the episode's sums and final holdings.

        Returns:
            Columns by name, with an entry for each worker if the economy lists them.
        """
        return {"reward": self._log()["reward"].sum(keepdims=True)}

    def frames(self) -> list[NDArray[np.uint8]]:
        """Draw the episode.

        Returns:
            RGB pictures, all of one size. They are evenly spaced, and end with the last step.
        """
        return [self._batch.env_id.family.render.rgb_array(scene) for scene in self._scenes]

    def _shape(self) -> tuple[int, int]:
        """The steps, and the rows of each."""
        return self._batch.config.n_periods, 1

    def _log(self) -> Columns:
        """Columns with the steps on their first axis."""
        rates = dict(zip(self._batch.government.instrument_names, self.rates.T, strict=True))
        return {"period": np.arange(len(self.rates))} | rates | self._stacked()

    def _play(self, planner: Player, seed: int) -> None:
        if isinstance(planner, Planner):
            planner.start(seed)
        rates = []
        for _ in play_periods(planner, self._batch):
            rates.append(self._batch.government.rates[0].copy())
            self._end_period()
        self.rates = np.array(rates)

    def _end_period(self) -> None:
        economy = self._batch.economy
        figures = {name: economy.outcome[name][0] for name in ("reward", *economy.reported)}
        self._note(self._batch.scene(0), figures)

    def _note(self, scene: Scene, facts: Columns) -> None:
        self._steps.append(facts)
        if len(self._steps) in self._framed:
            self._scenes.append(scene)

    def _stacked(self) -> Columns:
        return {name: np.stack([step[name] for step in self._steps]) for name in self._steps[0]}

    def _marginal_rates(self, incomes: Floats, periods: NDArray[np.integer]) -> Floats:
        """The rate on the next coin. A loss pays nothing."""
        brackets = np.searchsorted(self._batch.config.bracket_cutoffs, incomes, side="right") - 1
        return np.where(brackets >= 0, self.rates[periods, brackets], 0.0)

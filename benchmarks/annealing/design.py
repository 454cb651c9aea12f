"""Which trials the study holds. Searches use the tuning seeds, and the arms use fresh ones."""

from itertools import product
from typing import NamedTuple

from benchmarks.annealing.trials import N_ENVS, N_PERIODS, Trial
from benchmarks.results import Results
from curricula import annealed_tax_limit

TUNING_SEEDS, SEEDS = range(2), range(100, 110)
GATE = {"kind": "gated"}
OPEN, PAPER, TUNED, GATED = "mask open", "the paper's schedule", "tuned schedule", "gate"
FROM_NO_TAX, NO_TAX, FLAT = "mask open, starting at no tax", "no tax", "best flat rate"
SLOW, PRESET = "a slow schedule", "our preset, with the gate"
HELD = "the tuned schedule's last cap, held throughout"

# As shares of the budget. The paper's schedule starts 10% open, and is fully open 7% of the way in.
_WARMUPS, _SLOPES, _PAPER = (0.05, 0.3, 0.5), (0.6, 2, 10), (-0.0075, 40 / 3)
_SLOW = (0.3, 2)
_FLAT_RATES = {"world": (0.2, 0.3, 0.4), "labor": (0.4, 0.5, 0.6)}


class Part(NamedTuple):
    """One planner in one economy."""

    economy: str
    planner: str
    n_steps: int

    def grid(self) -> list[Trial]:
        return [
            self._trial(self.planner, self._in_episodes(*p)) for p in product(_WARMUPS, _SLOPES)
        ]

    def flat_rates(self) -> list[Trial]:
        return [self._trial(rate) for rate in _FLAT_RATES[self.economy]]

    def arms(self, results: Results) -> dict[str, Trial]:
        """An arm that a search chooses is left out until the search has ended."""
        with_ppo, in_world = self.planner == "ppo", self.economy == "world"
        tuned = results.best(self.grid(), TUNING_SEEDS)
        arms = {
            NO_TAX: self._trial(0.0),
            FLAT: results.best(self.flat_rates(), TUNING_SEEDS),
            OPEN: self._trial(self.planner),
            FROM_NO_TAX: self._trial("ppo-from-no-tax") if with_ppo else None,
            PAPER: self._trial("ppo", self._in_episodes(*_PAPER)) if with_ppo else None,
            SLOW: self._trial("ppo", self._in_episodes(*_SLOW)) if with_ppo and in_world else None,
            TUNED: tuned,
            HELD: self._at_last_cap(tuned) if tuned else None,
            GATED: self._trial(self.planner, GATE),
            PRESET: self._trial(f"learning-{self.planner}") if in_world else None,
        }
        return {name: trial for name, trial in arms.items() if trial}

    def _trial(self, planner: str | float, schedule: object = None) -> Trial:
        return Trial(self.economy, planner, schedule, n_steps=self.n_steps)

    def _at_last_cap(self, tuned: Trial) -> Trial | None:
        """A schedule that never opens fully may owe its gain to the cap, and not to annealing."""
        cap = round(annealed_tax_limit(self._n_episodes, *tuned.schedule), 6)
        return tuned._replace(schedule=cap) if cap < 1 else None

    def _in_episodes(self, warmup: float, slope: float) -> list[float]:
        return [round(warmup * self._n_episodes, 6), round(slope / self._n_episodes, 6)]

    @property
    def _n_episodes(self) -> float:
        return self.n_steps / (N_ENVS * N_PERIODS)

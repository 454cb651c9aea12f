"""Which trials the study holds. Searches use the tuning seeds, and the arms use fresh ones."""

from typing import Any, NamedTuple

from benchmarks.annealing.trials import AnnealingTrial
from benchmarks.results import Results

SEEDS, N_STEPS = range(100, 110), 64_000
OPEN, ANNEALED, FROM_NO_TAX = "mask open", "annealed", "mask open, starting at no tax"
NO_TAX, FLAT, UNPENALISED = "no tax", "best flat rate", "gate, with no penalty"

GATE = {"kind": "gated"}
SCHEDULES = {"cold": [30, 0.01], "world": GATE, "labor": [10, 0.01]}
_FLAT_RATES = {"cold": (0.2, 0.3, 0.4), "world": (0.2, 0.3, 0.4), "labor": (0.4, 0.5, 0.6)}


class Part(NamedTuple):
    """One planner in one economy."""

    economy: str
    planner: str
    n_steps: int = N_STEPS

    @property
    def tuning_seeds(self) -> range:
        """On seed 0, the cold start's workers give up even with no tax."""
        return range(1, 3) if self.economy == "cold" else range(2)

    def flat_rates(self) -> list[AnnealingTrial]:
        """In the cold start, a flat rate is brought in as slowly as a planner's."""
        schedule = self._schedule if self.economy == "cold" else None
        return [self._trial(rate, schedule) for rate in _FLAT_RATES[self.economy]]

    def arms(self, results: Results | None = None) -> dict[str, AnnealingTrial]:
        """The flat rate is left out until its search has ended."""
        unpenalised = self._trial(self.planner, GATE)._replace(penalty=0)
        arms = {
            NO_TAX: self._trial(0.0),
            FLAT: results and results.best(self.flat_rates(), self.tuning_seeds),
            OPEN: self._trial(self.planner),
            FROM_NO_TAX: self._trial("ppo-from-no-tax") if self.planner == "ppo" else None,
            ANNEALED: self._trial(self.planner, self._schedule),
            UNPENALISED: None if self.economy == "cold" else unpenalised,
        }
        return {name: trial for name, trial in arms.items() if trial}

    def _trial(self, planner: str | float, schedule: Any = None) -> AnnealingTrial:
        return AnnealingTrial(self.economy, planner, schedule, n_steps=self.n_steps)

    @property
    def _schedule(self) -> Any:
        """The same shares of any budget."""
        schedule, scale = SCHEDULES[self.economy], self.n_steps / N_STEPS
        return (
            schedule
            if scale == 1 or schedule is GATE
            else [schedule[0] * scale, schedule[1] / scale]
        )


PARTS = (("cold", "ppo"), ("cold", "sac"), ("labor", "ppo"), ("world", "ppo"), ("world", "sac"))

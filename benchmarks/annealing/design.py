"""Which trials the study holds. Searches use the tuning seeds, and the arms use fresh ones."""

from typing import Any, NamedTuple

from benchmarks.annealing.trials import AnnealingTrial
from benchmarks.results import Results

SEEDS, N_STEPS = range(100, 110), 64_000
OPEN, ANNEALED, FROM_NO_TAX = "mask open", "annealed", "mask open, starting at no tax"
NO_TAX, FLAT, UNPENALISED = "no tax", "best flat rate", "gate, with no penalty"

PRESETS = ("learning-ppo", "learning-one-rate", "learning-sac")

GATE = {"kind": "gated"}
_SCHEDULES = {"cold": [30, 0.01], "world": GATE, "labor": [10, 0.01]}
_FLAT_RATES = {
    "world": (0.1, 0.2, 0.3, 0.4),
    "noisy-cold": (0.2, 0.3, 0.4),
    "noisy-world": (0.2, 0.3, 0.4),
    "labor": (0.4, 0.5, 0.6),
}
_ALL = (NO_TAX, FLAT, OPEN, FROM_NO_TAX, ANNEALED, UNPENALISED)
_SAC = (NO_TAX, FLAT, OPEN, ANNEALED, UNPENALISED)
PARTS = {  # the arms of each economy and planner
    ("cold", "ppo"): (NO_TAX, FLAT, OPEN, ANNEALED),
    ("world", "ppo"): (FLAT, *PRESETS),
    ("labor", "ppo"): _ALL,
    ("noisy-cold", "ppo"): _ALL[:-1],
    ("noisy-cold", "sac"): _SAC[:-1],
    ("noisy-world", "ppo"): _ALL,
    ("noisy-world", "sac"): _SAC,
}


class Part(NamedTuple):
    """One planner in one economy."""

    economy: str
    planner: str
    n_steps: int = N_STEPS

    @property
    def tuning_seeds(self) -> range:
        """On seed 0, noisy workers give up in the cold start even with no tax."""
        return range(1, 3) if self.economy == "noisy-cold" else range(2)

    def flat_rates(self) -> list[AnnealingTrial]:
        """The candidates. The cold start shares the search of the Learning world."""
        part = self._replace(economy="world") if self.economy == "cold" else self
        return [part._flat(rate) for rate in _FLAT_RATES[part.economy]]

    def arms(self, results: Results | None = None) -> dict[str, AnnealingTrial]:
        """The flat rate is left out until its search has ended."""
        best = results and results.best(self.flat_rates(), self.tuning_seeds)
        arms = {
            NO_TAX: self._trial(0.0),
            FLAT: best and self._flat(best.planner),
            OPEN: self._trial(self.planner),
            FROM_NO_TAX: self._trial("ppo-from-no-tax"),
            ANNEALED: self._trial(self.planner, self._schedule),
            UNPENALISED: self._trial(self.planner, GATE)._replace(penalty=0),
            **{name: self._trial(name) for name in PRESETS},
        }
        return {name: arms[name] for name in PARTS[self.economy, self.planner] if arms[name]}

    def _flat(self, rate: str | float) -> AnnealingTrial:
        """In the cold start, a flat rate is brought in as slowly as a planner's."""
        return self._trial(rate, self._schedule if self.economy.endswith("cold") else None)

    def _trial(self, planner: str | float, schedule: Any = None) -> AnnealingTrial:
        return AnnealingTrial(self.economy, planner, schedule, n_steps=self.n_steps)

    @property
    def _schedule(self) -> Any:
        """The same shares of any budget."""
        schedule, scale = _SCHEDULES[self.economy.removeprefix("noisy-")], self.n_steps / N_STEPS
        return (
            schedule
            if scale == 1 or schedule is GATE
            else [schedule[0] * scale, schedule[1] / scale]
        )

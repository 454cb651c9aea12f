"""An instrument is one number that the planner sets in each period, such as a tax rate."""

from dataclasses import dataclass

import numpy as np

from curricula import checks
from econ_env.economics.brackets import Floats

MAX_INSTRUMENTS = 101
MAX_LEVELS = 2001


@dataclass(frozen=True)
class Instrument:
    """One number that the planner sets in each period. At 0 the planner leaves it alone.

    Args:
        name: Its entry in the env's `observation_names`.
        low: Its lowest value, which is 0 or less.
        high: Its highest value, which is 0 or more.
        step: The gap between two values of a discrete action. It must divide `low` and `high`.
        label: What tables and pictures call it. If this is empty, they show the name.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    step: float = 0.05
    label: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise ValueError(f"an instrument's name must be text, got {self.name!r}")
        try:
            check_grid(self.low, self.high, self.step, ("low", "high", "step"))
        except (TypeError, ValueError) as error:
            raise ValueError(f"instrument {self.name!r}: {error}") from None

    @property
    def grid(self) -> Floats:
        """The values that a discrete action indexes, ascending."""
        first, last = (round(end / self.step) for end in (self.low, self.high))
        return np.round(np.arange(first, last + 1) * self.step, 12).clip(self.low, self.high)

    @property
    def magnitude(self) -> float:
        """How far from 0 it can go."""
        return max(-self.low, self.high)


def check_grid(low: float, high: float, step: float, names: tuple[str, str, str]) -> None:
    """Refuse a grid that would not hold 0 and both ends. `names` are those of the three numbers."""
    low_name, high_name, step_name = names
    low, high = checks.number(low_name, low, high=0), checks.number(high_name, high, low=0)
    if low == high:
        raise ValueError(f"{high_name} must be above {low_name}")
    if checks.number(step_name, step) <= 0:
        raise ValueError(f"{step_name} must be above 0, got {step}")
    if (high - low) / step > MAX_LEVELS - 0.5:
        raise ValueError(f"{step_name} {step} gives over {MAX_LEVELS} rates: raise it")
    for name, end in ((low_name, low), (high_name, high)):
        if abs(end - round(end / step) * step) > 1e-9:
            raise ValueError(
                f"{name} {end} must be a multiple of {step_name} {step}, "
                "so that the grid holds 0 and both ends"
            )

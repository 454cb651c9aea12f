"""What the run loop may assume about any way of training."""

from collections.abc import Mapping
from typing import Any, Protocol

from curricula import Curriculum
from econ_env import Evaluation
from econ_env.planners import Policy

Policies = Mapping[str, Policy]  # by role: "planner" and "workers", where a network plays them


class Trainer(Protocol):
    @property
    def timesteps(self) -> int: ...

    @property
    def steps_per_update(self) -> int: ...

    @property
    def tax_cap(self) -> float: ...

    @property
    def mask_opening(self) -> bool: ...

    @property
    def curriculum(self) -> Curriculum: ...

    def advance(self, n_steps: int) -> dict[str, float]:
        """Train for whole updates, at least `n_steps`. Returns statistics worth logging."""

    def policies(self) -> Policies:
        """Copies of the policies as they are now."""

    def evaluate(
        self, seeds: range, policies: Policies | None = None, scored: bool = False
    ) -> Evaluation:
        """Play one episode per seed under the current cap, leaving training's state untouched."""

    def diagnose(self, seeds: range, result: Evaluation) -> dict[str, float]:
        """More to log about the current policies, given their result on these seeds."""

    def learner_state(self) -> dict[str, Any]:
        """Copies of the networks and optimisers alone: `state_dict()["learner"]`."""

    def state_dict(self) -> dict[str, Any]:
        """Everything, as nested dicts of arrays and JSON values, valid until the next advance."""

    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...

"""Economies in which a planner learns tax policy. Importing this registers the Gymnasium ids."""

from typing import TYPE_CHECKING, Any

from econ_env import planners
from econ_env.adapters import registry as _registry
from econ_env.adapters.game_batch import make_batch
from econ_env.economics.welfare import Allocation
from econ_env.evaluation.recording import Recording, record_episode
from econ_env.evaluation.score import Evaluation, evaluate
from econ_env.labor.calibration import Calibration, calibrate
from econ_env.labor.optimum import Optimum, optimal_tax
from econ_env.learning.ppo import DivergedError
from econ_env.world.layouts import generate_layout

if TYPE_CHECKING:
    from econ_env.adapters.parallel import TaxParallelEnv

__all__ = [
    "Allocation",
    "Calibration",
    "DivergedError",
    "Evaluation",
    "Optimum",
    "Recording",
    "calibrate",
    "evaluate",
    "generate_layout",
    "make_batch",
    "optimal_tax",
    "parallel_env",
    "planners",
    "record_episode",
]

_registry.register()


def parallel_env(env_id: str, **keywords: Any) -> "TaxParallelEnv":
    """An economy's game as a PettingZoo `ParallelEnv`, with agents `planner`, `worker_0`, ...

    The keywords are the id's own, `render_mode`, and `planner=`: fixed rates, a baseline planner,
    a policy or its file, which leaves only the workers as agents.
    """
    from econ_env.adapters.parallel import TaxParallelEnv  # PettingZoo is slow to import

    return TaxParallelEnv(env_id, **keywords)

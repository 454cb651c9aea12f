"""Economies in which a planner learns tax policy. Importing this registers the Gymnasium ids."""

from typing import TYPE_CHECKING, Any

from econ_env import planners
from econ_env.adapters.game_batch import make_batch
from econ_env.adapters.registry import register_economy
from econ_env.base.config import EconomyConfig
from econ_env.base.instruments import Instrument
from econ_env.core import entry_points as _entry_points
from econ_env.economics.objectives import Allocation, register_welfare
from econ_env.economies.labor import ids as _labor
from econ_env.economies.labor.calibration import Calibration, calibrate
from econ_env.economies.labor.search.optimum import Optimum, optimal_tax
from econ_env.economies.savings import ids as _savings
from econ_env.economies.world import ids as _world
from econ_env.economies.world.layouts import generate_layout
from econ_env.evaluation.recording import Recording, record_episode
from econ_env.evaluation.result import Evaluation
from econ_env.evaluation.score import evaluate
from econ_env.extending.numpy_economy import NumpyEconomy
from econ_env.learning.ppo import DivergedError

if TYPE_CHECKING:
    from econ_env.adapters.parallel import TaxParallelEnv

__all__ = [
    "Allocation",
    "Calibration",
    "DivergedError",
    "EconomyConfig",
    "Evaluation",
    "Instrument",
    "NumpyEconomy",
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
    "register_economy",
    "register_welfare",
]


def parallel_env(env_id: str, **keywords: Any) -> "TaxParallelEnv":
    """Make an economy's game as a PettingZoo `ParallelEnv`.

    Args:
        env_id: The Gymnasium id of the labor economy or the world.
        **keywords: Those of `make_batch`, and `render_mode`.

    Returns:
        An env whose agents are "planner", "worker_0", "worker_1" and so on. With the keyword
        `planner`, only the workers are agents.
    """
    from econ_env.adapters.parallel import TaxParallelEnv  # PettingZoo is slow to import

    return TaxParallelEnv(env_id, **keywords)


_labor.register()
_world.register()
_savings.register()
_entry_points.load_all()  # last, since plug-ins use all of the above

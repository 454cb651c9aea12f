"""Economies in which a planner learns tax policy. Importing this registers the Gymnasium ids."""

from econ_env import planners
from econ_env.adapters import registry as _registry
from econ_env.economics.welfare import Allocation
from econ_env.evaluation.score import Evaluation, evaluate
from econ_env.labor.optimum import Optimum, optimal_tax

__all__ = ["Allocation", "Evaluation", "Optimum", "evaluate", "optimal_tax", "planners"]

_registry.register()

"""Baseline planners, and the file that trained ones are kept in."""

from econ_env.planners.base import Planner
from econ_env.planners.policy import Policy
from econ_env.planners.saez import Saez
from econ_env.planners.simple import BestFlat, FreeMarket, Random, USFederal

__all__ = ["BestFlat", "FreeMarket", "Planner", "Policy", "Random", "Saez", "USFederal"]

"""Schedules, teachers, annealed action masks and stopping rules, for any Gymnasium env."""

from curricula.clocks import Clock
from curricula.curriculum import Curriculum
from curricula.gates import Gate
from curricula.masks import annealed_tax_limit, annealed_tax_mask
from curricula.schedules import (
    Constant,
    Cosine,
    Exponential,
    Linear,
    Piecewise,
    Schedule,
    Staircase,
    as_schedule,
)
from curricula.stoppers import Stopper, as_stopper, get_stopper, register_stopper
from curricula.teachers import Teacher
from curricula.wrappers.annealed_mask import AnnealedMask
from curricula.wrappers.time_feature import TimeFeature

__all__ = [
    "AnnealedMask",
    "Clock",
    "Constant",
    "Cosine",
    "Curriculum",
    "Exponential",
    "Gate",
    "Linear",
    "Piecewise",
    "Schedule",
    "Staircase",
    "Stopper",
    "Teacher",
    "TimeFeature",
    "annealed_tax_limit",
    "annealed_tax_mask",
    "as_schedule",
    "as_stopper",
    "get_stopper",
    "register_stopper",
]

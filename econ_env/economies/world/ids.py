"""Registers the world."""

from typing import Any

from econ_env.adapters.registry import register_economy
from econ_env.economies.world import render
from econ_env.economies.world.audit import audit
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.economy import WorldEconomy
from econ_env.economies.world.game import WorldGame
from econ_env.economies.world.incidence import incidence
from econ_env.economies.world.learners import ColdStartConfig, LearningWorldConfig, WorldLearners
from econ_env.economies.world.recording import WorldRecording
from econ_env.evaluation.ladder import income_tax_references


def register() -> None:
    parts: dict[str, Any] = {
        "references": income_tax_references,
        "incidence": incidence,
        "render": render,
        "recording": WorldRecording,
        "objectives": ("equality_productivity", "inverse_income_utility"),
        "audit": audit,
        "game": WorldGame,
        "learners": WorldLearners,
    }
    register_economy("GatherTradeBuild-v0", WorldEconomy, WorldConfig, **parts)
    register_economy("LearningGatherTradeBuild-v0", WorldEconomy, LearningWorldConfig, **parts)
    register_economy("ColdStartGatherTradeBuild-v0", WorldEconomy, ColdStartConfig, **parts)

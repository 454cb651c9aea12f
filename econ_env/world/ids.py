"""Registers the world."""

from typing import Any

from econ_env.adapters.registry import register_economy
from econ_env.evaluation.ladder import income_tax_references
from econ_env.world import render
from econ_env.world.audit import audit
from econ_env.world.config import WorldConfig
from econ_env.world.economy import WorldEconomy
from econ_env.world.game import WorldGame
from econ_env.world.incidence import incidence
from econ_env.world.learners import ColdStartConfig, LearningWorldConfig, WorldLearners
from econ_env.world.recording import WorldRecording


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

"""Registers the labor economy and its variants."""

from typing import Any

from econ_env.adapters.registry import register_economy
from econ_env.economies.labor import render
from econ_env.economies.labor.config import (
    DynamicConfig,
    FlatConfig,
    LaborConfig,
    LearningLaborConfig,
)
from econ_env.economies.labor.dynamic import DynamicEconomy
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.game import LaborGame
from econ_env.economies.labor.incidence import incidence
from econ_env.economies.labor.recording import LaborRecording
from econ_env.economies.labor.search.hindsight import BestFixed
from econ_env.economies.labor.search.one_schedule import BestSchedule
from econ_env.economies.labor.status_quo import StatusQuo
from econ_env.evaluation.ladder import BEST_FIXED, BEST_SCHEDULE, STATUS_QUO, income_tax_references


def _references(config: LaborConfig) -> dict[str, Any]:
    tax = config.status_quo_tax
    today = {} if tax is None else {STATUS_QUO: StatusQuo(tax, config)}
    return today | income_tax_references(config)


def _with_one_schedule(config: LaborConfig) -> dict[str, Any]:
    one = {BEST_SCHEDULE: BestSchedule()} if BestSchedule.applies(config) else {}
    return _references(config) | one


def _with_hindsight(config: DynamicConfig) -> dict[str, Any]:
    hindsight = {} if config.own_welfare else {BEST_FIXED: BestFixed()}
    return _references(config) | hindsight


def register() -> None:
    shared: dict[str, Any] = {
        "incidence": incidence,
        "render": render,
        "recording": LaborRecording,
        "objectives": ("equality_productivity", "fixed_weight_utility"),
    }
    static = shared | {"references": _references, "game": LaborGame}
    dynamic = shared | {"references": _with_hindsight}
    exact = static | {"references": _with_one_schedule}
    register_economy("TaxEconomy-v0", LaborEconomy, LaborConfig, **exact)
    register_economy("FlatTaxEconomy-v0", LaborEconomy, FlatConfig, **static)
    register_economy("LearningTaxEconomy-v0", LaborEconomy, LearningLaborConfig, **static)
    register_economy("DynamicTaxEconomy-v0", DynamicEconomy, DynamicConfig, **dynamic)

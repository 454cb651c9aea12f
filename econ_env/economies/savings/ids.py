"""Registers the savings economy."""

from econ_env.adapters.registry import register_economy
from econ_env.economies.savings import render
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.savings.economy import SavingsEconomy
from econ_env.economies.savings.incidence import incidence
from econ_env.economies.savings.references import references


def register() -> None:
    register_economy(
        "SavingsEconomy-v0",
        SavingsEconomy,
        SavingsConfig,
        references=references,
        incidence=incidence,
        render=render,
    )

"""Says why scripted workers would build nothing, even with no tax.

No formula tells, because they can also block each other. So a few untaxed episodes are played on
the side, and then again with the default costs and pay, which tells those from the map as a cause.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from econ_env.core import streams
from econ_env.economies.world import layouts
from econ_env.economies.world.config import WorldConfig
from econ_env.economies.world.population import default_payments
from econ_env.economies.world.routes import MAX_STEPS

Build = Callable[[WorldConfig, int], Any]  # makes a batch of the world

_N_EPISODES, _MAX_PERIODS, _N_TICKS = 8, 10, 1000
_TOO_MANY = 2  # episodes without a house
_COSTS = ("eta", "labor_cost", "build_labor", "move_labor", "gather_labor", "starting_coin")
_UNUSED = ("tax_annealing_schedule", "mask_penalty", "welfare", "workers")


def why_idle(config: WorldConfig, build: Build) -> str | None:
    """The cause and the fix, or None if they work. Short episodes do not count as a cause."""
    if numba.config.DISABLE_JIT:  # these episodes would be slow, and would hit breakpoints
        return None
    n_periods = min(config.n_periods, _MAX_PERIODS)
    length = {"n_periods": n_periods, "period_length": _N_TICKS // n_periods}
    return _diagnose(config.model_copy(update=_defaults(_UNUSED) | length), build)


@functools.lru_cache(maxsize=16)
def _diagnose(config: WorldConfig, build: Build) -> str | None:
    if (n_idle := _n_idle_episodes(config, build)) < _TOO_MANY:
        return None
    usual = config.model_copy(update=_defaults((*_COSTS, "build_payments")))
    usual = usual.model_copy(update={"start_positions": config.starts})
    costs, causes = _raised_costs(config), []
    if not costs or _n_idle_episodes(usual, build) >= _TOO_MANY:
        causes.append(_blame_map(config))
    if costs:
        causes.append(
            f"A house {'may also' if causes else 'does'} not repay its labor with "
            f"{', '.join(costs)}: move that toward the default."
        )
    return (
        f"the scripted workers built no house in {n_idle} of {_N_EPISODES} trial episodes with no "
        f"tax, so scores here say little about a planner. {' '.join(causes)} Or give other "
        "players as workers=."
    )


def _n_idle_episodes(config: WorldConfig, build: Build) -> int:
    world, idle = build(config, _N_EPISODES), np.ones(_N_EPISODES, bool)
    world.streams[:] = streams.seeded(0, _N_EPISODES)
    world.reset(idle)
    for _ in range(config.n_periods):
        world.play_script(np.zeros((_N_EPISODES, config.n_brackets)), idle)
        idle = ~world.state.workers["built"].any(axis=1)
    return int(idle.sum())


def _raised_costs(config: WorldConfig) -> list[str]:
    """The keywords that make building less attractive than it is by default."""
    costs = [
        f"{name}={getattr(config, name):g} (by default {default:g})"
        for name, default in _defaults(_COSTS).items()
        if getattr(config, name) > default
    ]
    best, usual = max(config.payments), max(default_payments(config.n_workers))
    if best < usual:
        costs.append(f"build_payments of at most {best:g} (by default {usual:g})")
    return costs


def _blame_map(config: WorldConfig) -> str:
    cells = "".join(config.layout)
    for name, symbol in (("wood", layouts.WOOD), ("stone", layouts.STONE)):
        if symbol not in cells:
            return f"The map has no {name}, which a house needs: add sources ({symbol}) to layout."
    return (
        f"With n_workers={config.n_workers} on this {len(config.layout)} x {len(config.layout[0])} "
        "map, no builder can reach both wood and stone and then free land: idle workers stand on "
        f"sources and block the way, and none walks over {MAX_STEPS} steps. Use fewer workers, a "
        "roomier layout (econ_env.generate_layout), or start_positions nearer the sources."
    )


def _defaults(names: tuple[str, ...]) -> dict[str, Any]:
    return {name: WorldConfig.model_fields[name].default for name in names}

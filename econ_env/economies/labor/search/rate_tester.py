"""Tries many tax schedules on one population."""

from functools import cached_property

import numpy as np

from econ_env.core.jit import kernel
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.objectives import Allocation, call_welfare
from econ_env.economics.welfare import ascending, equality_and_total, equality_times_mean
from econ_env.economies.labor import budget, rules
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.population import Population
from econ_env.economies.labor.search.grid import Indices
from econ_env.economies.labor.state import (
    MICROSECONDS_PER_WORKER,
    Params,
    all_workers,
    allocate,
    workers_of,
)

_WORKERS_PER_CALL = 100_000  # what a custom welfare function is shown at a time
_WORKERS_PER_SORT = 400_000
_SMALL_TYPE = 64  # workers; with fewer to a type, it pays to look their powers up
_MAX_POWERS = 50_000_000
_NO_POWERS = np.empty(0), np.empty((0, 0)), np.empty((0, 0))


class RateTester:
    """The population `skills`, under the other keywords of `config`."""

    def __init__(self, config: LaborConfig, skills: Floats) -> None:
        self.config, self.skills = config, skills
        self._population = population = Population.of(config, skills)
        self._params, self._slots = Params.of(config, population), population.slots
        self._cutoffs, self._grid = np.array(config.bracket_cutoffs), config.rate_grid
        self._sorts_coin = config.has_types and config.welfare == "equality_productivity"
        n_rows = max(1, _WORKERS_PER_CALL // len(skills)) if config.own_welfare else 8
        self._blocks = allocate(min(n_rows, max(1, 4_000_000 // len(skills))), len(skills))
        all_workers(self._blocks).skill[0, self._slots] = skills
        self.mean_untaxed_income = _prepare(tuple(self._params), self._blocks[0])
        self._blocks[1:] = self._blocks[0]

    def welfare(self, candidates: Floats) -> Floats:
        """The welfare under each row of `candidates`."""
        return self._judge(np.asarray(candidates), np.empty((0, 0), np.int64), _NO_POWERS)

    def welfare_on_grid(self, levels: Indices) -> Floats:
        """`welfare` for indices into the rate grid, which is quicker where types are many."""
        return self._judge(self._grid[levels], levels, self._powers)

    @property
    def potentials(self) -> Floats:
        """The incomes with no tax and no limit on hours."""
        return all_workers(self._blocks).potential[0, self._slots]

    def utilities(self, rates: Floats) -> Floats:
        self.welfare(rates[None])
        return all_workers(self._blocks).utility[0, self._slots]

    def sample(self, n: int) -> "RateTester":
        """A trial of `n` workers, one from each of as many equal groups by earning power."""
        n_workers, traits, offsets = len(self.skills), {}, np.full(n, 0.5)
        if has_types := self.config.has_types:  # a regular step could meet only one of the types
            offsets = np.random.default_rng(0).random(n)
        power = self.potentials if has_types else self.skills
        chosen = power.argsort()[((np.arange(n) + offsets) * n_workers / n).astype(int)]
        for name, values in self.config.traits.items() if has_types else ():
            traits[name] = np.resize(values, n_workers)[chosen]
        if not np.any(traits.get("rebate_weight", 1)):
            return self
        return RateTester(self.config.model_copy(update=traits), self.skills[chosen])

    @cached_property
    def _powers(self) -> tuple[Floats, Floats, Floats]:
        n, edges = len(self.skills), np.append(self._cutoffs, np.inf)
        are_few = n >= _SMALL_TYPE * len(kinds := self._params.kinds) or len(kinds) == 1
        if are_few or n * (len(edges) + len(self._grid)) > _MAX_POWERS:
            return _NO_POWERS
        x = self._population.by_worker("exponent")
        of_cutoffs, responses = np.empty((len(edges), n)), np.empty((len(self._grid), n))
        _fill_powers(edges, x, of_cutoffs)
        _fill_powers(1 - self._grid, 1 / (x - 1), responses)
        return x, of_cutoffs, responses

    def _judge(self, candidates: Floats, levels: Indices, powers: tuple) -> Floats:
        function, n, welfare = self.config.own_welfare, len(self.skills), np.empty(len(candidates))
        size = max(1, _WORKERS_PER_SORT // n if self._sorts_coin else len(candidates))
        size = len(self._blocks) if function else size
        for first in range(0, len(candidates), size):
            part = slice(first, first + size)
            self._play(candidates[part], levels[part], powers, welfare[part])
            if function:
                workers = all_workers(self._blocks[: len(welfare[part])])
                shown = (a[:, self._slots] for a in (workers.income, workers.coin, workers.utility))
                welfare[part] = call_welfare(function, Allocation(*shown))
        return welfare

    def _play(self, rates: Floats, levels: Indices, powers: tuple, welfare: Floats) -> None:
        n_rows, n = len(self._blocks), len(self.skills)
        coins = np.empty((len(rates) if self._sorts_coin else 0, n))
        taxes = np.ascontiguousarray(rates, np.float64), np.ascontiguousarray(levels, np.int64)
        arguments = tuple(self._params), powers, self._blocks, self._cutoffs, *taxes, coins, welfare
        over_replicas(_play, n_rows, len(rates) / n_rows * n * MICROSECONDS_PER_WORKER, *arguments)
        if self._sorts_coin:
            coins.sort()  # numpy does this ten times as fast as a kernel
            _judge_ranked(coins, welfare)


@kernel
def _prepare(params: tuple, block: Floats) -> float:
    return rules.prepare(Params(*params), block)


@kernel
def _fill_powers(bases: Floats, exponents: Floats, out: Floats) -> None:
    """numpy's own powers may differ from the rules' in the last digit."""
    for row in range(len(bases)):
        for i in range(len(exponents)):
            out[row, i] = bases[row] ** exponents[i]


@kernel
def _play(
    settings: tuple,
    tables: tuple,
    blocks: Floats,
    cutoffs: Floats,
    candidates: Floats,
    levels: Indices,
    coins: Floats,
    welfare: Floats,
    start: int,
    stop: int,
) -> None:
    """Fills `welfare`, or else `coins` if it has rows."""
    params, powers = Params(*settings), rules.Powers(*tables)
    for row in range(start, stop):
        workers = workers_of(blocks[row])
        for m in range(row, len(candidates), len(blocks)):
            rates = candidates[m]
            if len(powers.exponents):
                rules.choose_hours_on_grid(params, workers, cutoffs, rates, levels[m], powers)
            else:
                rules.choose_hours(params, blocks[row], cutoffs, rates)
            budget.pay(params, workers, cutoffs, rates)
            if len(coins):
                for i in range(len(workers.coin)):
                    coins[m, i] = workers.coin[i]
            elif budget.judges_utility(params):
                welfare[m] = budget.judge_utility(params, workers)
            else:
                equality, total = equality_and_total(ascending(workers.coin, workers.scratch))
                welfare[m] = equality_times_mean(equality, total, len(workers.coin))


@kernel
def _judge_ranked(coins: Floats, welfare: Floats) -> None:
    for m in range(len(coins)):
        equality, total = equality_and_total(coins[m])
        welfare[m] = equality_times_mean(equality, total, coins.shape[1])

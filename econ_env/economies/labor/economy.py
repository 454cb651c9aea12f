"""The labor economy as a batch: allocates the arrays and runs the rules over replicas."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from econ_env.base.economy import MEASURES, Economy, Flags, outcome_record
from econ_env.core import streams
from econ_env.core.bound import Bound
from econ_env.core.jit import kernel
from econ_env.core.prefetch import prefetch
from econ_env.core.threads import over_replicas
from econ_env.economics.brackets import Floats
from econ_env.economics.distribution import summarize, summary_names
from econ_env.economics.objectives import Allocation, WelfareFunction, call_welfare
from econ_env.economics.welfare import ascending
from econ_env.economies.labor import budget, rules
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.population import Population, skills_at
from econ_env.economies.labor.search import truth
from econ_env.economies.labor.search.requirement import check_requirement
from econ_env.economies.labor.state import (
    MICROSECONDS_PER_WORKER,
    UNTAXED,
    Params,
    SkillLaw,
    WorkerArrays,
    all_workers,
    allocate,
    workers_of,
)

_SKILL = WorkerArrays._fields.index("skill")

# What a period may do besides settling the hours that the workers have worked.
PREPARE = 1  # first work out what follows from new skills
RESPOND = 2  # let the workers choose their best hours
BASELINE = 4  # measure rewards from this period's welfare


class LaborEconomy(Economy):
    """The labor economy, with workers who play their exact best response."""

    config: LaborConfig
    reported = (*MEASURES, "employment")

    def __init__(self, config: LaborConfig, n_envs: int) -> None:
        super().__init__(config, n_envs)
        self._blocks = allocate(n_envs, config.n_workers)
        if config.revenue_requirement and not config.only_levies:
            check_requirement(config, _typical_skills(config))
        self.streams = streams.unseeded(n_envs)
        self.outcome = np.zeros(n_envs, outcome_record(self.reported))
        self.untaxed = np.zeros(n_envs, UNTAXED)
        self.summary_names = summary_names("income", config.n_brackets)
        self.summary = np.zeros((n_envs, len(self.summary_names)), np.float32)
        self._population = Population.of(config, config.skills)
        # Kernels that are not bound type a plain tuple 2 microseconds faster than a named one.
        self.params = tuple(Params.of(config, self._population))
        self._cutoffs = np.array(config.bracket_cutoffs)
        self._no_tax = np.zeros((n_envs, config.n_brackets))
        self._cost = config.n_workers * MICROSECONDS_PER_WORKER
        self._custom_welfare = config.own_welfare
        self._slots, by_worker = self._population.slots, self._population.by_worker
        with np.errstate(over="ignore"):
            longest = config.hours_limit ** by_worker("exponent")
            self.workers.max_effort[...] = by_worker("labor_cost") * longest
        # Under `elasticity` that depends on the skills, and so belongs to the state.
        self._unsaved = ("scratch",) if "elasticity" in config.traits else ("scratch", "max_effort")
        if config.skills is not None:
            self.workers.skill[:, self._slots] = config.skills
        self._quantiles = normals = np.empty(0)  # as stored; empty for random draws
        if config.skills is None and config.skill_draw == "quantiles":
            self._quantiles = (self._slots.argsort() + 0.5) / config.n_workers
            normals = np.array([*map(NormalDist().inv_cdf, self._quantiles.tolist())])
        self._draw = Bound(_draw, tuple(SkillLaw.of(config)), normals, self._blocks, self.streams)
        results = self.untaxed, self.outcome, self.summary
        self._play = Bound(_play, self.params, self._blocks, self._cutoffs, *results)

    @property
    def workers(self) -> WorkerArrays:
        return all_workers(self._blocks)

    def reset(self, which: Flags) -> None:
        if self.config.skills is None:
            self._draw_skills(which)
        self._run_period(self._no_tax, which, PREPARE | RESPOND | BASELINE)

    def play_period(self, rates: Floats, which: Flags) -> None:
        self._run_period(rates, which, RESPOND)

    def _run_period(self, rates: Floats, which: Flags, work: int = 0) -> None:
        if self.n_envs == 1:  # one call less is a tenth of the period's time
            self._play.call(rates, which, work, 0, 1)
        else:
            over_replicas(self._play.call, self.n_envs, self._cost, rates, which, work)
        if self._custom_welfare is not None:
            self._judge(self._custom_welfare, which, work)

    def _draw_skills(self, which: Flags) -> None:
        skills = self._blocks[:, _SKILL]
        if (distribution := self.config.skill_distribution) is None:
            over_replicas(self._draw.call, self.n_envs, self._cost, which)
        elif len(self._quantiles):
            skills[which] = skills_at(distribution, self._quantiles[None].copy())
        else:
            draws = np.empty(skills.shape)
            _draw_quantiles(self.streams, which, draws)
            skills[which] = skills_at(distribution, draws[which])
        self._population.sort_within_types(skills, which)

    def _judge(self, function: WelfareFunction, which: Flags, work: int) -> None:
        shown = (self.workers.income, self.workers.coin, self.workers.utility)
        allocation = Allocation(*(array[which][:, self._slots] for array in shown))
        self.outcome["welfare"][which] = welfare = call_welfare(function, allocation)
        if work & BASELINE:
            self.untaxed["welfare"][which] = welfare
        untaxed = self.untaxed[which]
        self.outcome["reward"][which] = (welfare - untaxed["welfare"]) / untaxed["mean_income"]

    def skills(self) -> Floats:
        return self.workers.skill[:, self._slots]

    def incomes(self) -> Floats:
        return self.workers.income[:, self._slots]

    def snapshot(self, replica: int) -> dict[str, NDArray[Any]]:
        names = ("skill", "hours", "income", "tax", "coin", "utility")
        return {name: getattr(self.workers, name)[replica, self._slots] for name in names}

    def arrays(self) -> dict[str, NDArray[Any]]:
        rows = self.workers._asdict().items()
        workers = {name: row for name, row in rows if name not in self._unsaved}
        own = {"streams": self.streams, "outcome": self.outcome, "untaxed": self.untaxed}
        return workers | own | {"summary": self.summary}

    def best_rates(self) -> Floats | None:
        return self._for_each(truth.best_rates(self.config, self._populations()))

    def best_flat_rates(self) -> Floats | None:
        return self._for_each(truth.best_flat_rates(self.config, self._populations()))

    def bounds(self) -> dict[str, Floats]:
        found = truth.bounds(self.config, self._populations())
        return {name: self._for_each(returns) for name, returns in found.items()}

    def _populations(self) -> Floats:
        """Each replica's skills, or only the first's if they are all the same."""
        if self.config.skills is not None:
            return self.config.skills[None]
        skills = self.skills()
        return skills[:1] if len(self._quantiles) and (skills == skills[0]).all() else skills

    def _for_each(self, by_population: Floats) -> Floats:
        return np.resize(by_population, (self.n_envs, *by_population.shape[1:]))


def _typical_skills(config: LaborConfig) -> Floats:
    """The fixed skills, or else the quantiles of the distribution at the middle of its spread."""
    if config.skills is not None:
        return config.skills
    spread = sum(config.skill_spread) / 2
    typical = {"skill_draw": "quantiles", "skill_spread": (spread, spread)}
    economy = LaborEconomy(config.model_copy(update=typical | {"revenue_requirement": 0.0}), 1)
    economy.reset(np.ones(1, bool))
    return economy.skills()[0]


@kernel
def _draw(
    law: tuple,
    normals: Floats,
    blocks: Floats,
    streams: streams.Streams,
    which: Flags,
    start: int,
    stop: int,
) -> None:
    for b in range(start, stop):
        if which[b]:
            rules.draw_skills(SkillLaw(*law), normals, streams, b, workers_of(blocks[b]).skill)


@kernel
def _draw_quantiles(states: streams.Streams, which: Flags, out: Floats) -> None:
    for b in range(len(out)):
        for i in range(out.shape[1] if which[b] else 0):
            out[b, i] = streams.uniform(states, b)


@kernel
def _play(
    params: tuple,
    blocks: Floats,
    cutoffs: Floats,
    untaxed: NDArray[Any],
    outcome: NDArray[Any],
    summary: NDArray[np.float32],
    rates: Floats,
    which: Flags,
    work: int,
    start: int,
    stop: int,
) -> None:
    for b in range(start, stop):
        if which[b]:
            workers, result = workers_of(blocks[b]), outcome[b]
            upcoming = blocks[min(b + 1, stop - 1)]  # fetched in parts, so that nothing waits
            prefetch(upcoming[:4])
            if work & PREPARE:
                untaxed[b].mean_income = rules.prepare(Params(*params), blocks[b])
            if work & RESPOND:
                rules.choose_hours(Params(*params), blocks[b], cutoffs, rates[b])
            prefetch(upcoming[4:8])
            settled = budget.settle(Params(*params), workers, cutoffs, rates[b])
            result.welfare, result.equality, result.productivity = settled
            if work & BASELINE:
                untaxed[b].welfare = result.welfare
            result.reward = (result.welfare - untaxed[b].welfare) / untaxed[b].mean_income
            prefetch(upcoming[8:])
            ranked, n_idle = ascending(workers.income, workers.scratch), 0
            while n_idle < len(ranked) and ranked[n_idle] <= 0:
                n_idle += 1
            result.employment = (len(ranked) - n_idle) / len(ranked)
            summarize(ranked, cutoffs, summary[b])

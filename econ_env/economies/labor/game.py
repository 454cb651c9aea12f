"""The labor economy with workers who choose their own hours.

A period is two steps: the rates are announced, and then the workers work. A worker's reward is
its utility for the period, paid on the second step.

A network never chooses exactly 0 hours. So under participation costs, the workers that an env plays
itself stay at home if the hours that they chose would gain them nothing. Hours that a caller gives
are worked as they are.
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core.jit import kernel
from econ_env.economics.brackets import Floats, fill_taxes
from econ_env.economics.distribution import SUMMARY_HIGH
from econ_env.economies.labor import rules
from econ_env.economies.labor.config import LaborConfig
from econ_env.economies.labor.economy import LaborEconomy
from econ_env.economies.labor.hours import STEEPEST_COST, Wanted
from econ_env.economies.labor.state import (
    MAX_WORKERS_IN_BATCH,
    Params,
    WorkerArrays,
    all_workers,
    workers_of,
)

_OWN = ("log_skill", "log_untaxed_income", "last_hours", "chooses_hours")
_SKILL, _UNTAXED_INCOME, _LAST_HOURS, _CHOOSES = range(len(_OWN))
_MOST_FELT = 2  # untaxed incomes; where costs are steep, learners feel a higher one by its log
_WIDEST_RANGE = 1000  # times the typical hours; in a wider one, learners stay wrong for long
_MAX_ENTRIES = 10 * MAX_WORKERS_IN_BATCH  # 2 GB of observations


class LaborGame(LaborEconomy, Game):
    """A `Game` in which worker i has `skills[i]`. Drawn skills rise with i, within each type."""

    worker_masks, exact = None, True

    def __init__(self, config: LaborConfig, n_envs: int) -> None:
        names = [*_OWN, *(each.name for each in config.instruments)]
        if config.has_participation_costs:
            names.append("participation_cost")
        if types := np.ptp(config.response_exponent) > 0:  # cost shows in the untaxed income
            names.append("elasticity")
        self.worker_observation_names, shape = names, (n_envs, config.n_workers, len(names))
        if np.prod(shape) > _MAX_ENTRIES:
            raise ValueError(
                f"workers' observations of shape {shape} exceed the limit of {_MAX_ENTRIES:,} "
                "numbers: use fewer envs or workers"
            )
        super().__init__(config, n_envs)
        self.worker_obs = np.zeros(shape, np.float32)
        self.worker_rewards, self.worker_actions = np.zeros(shape[:2]), np.zeros(shape[:2])
        self._labor_cost, self._labor_exponent, self._exponent = (
            self._population.by_worker(name)[self._slots]
            for name in ("labor_cost", "labor_exponent", "exponent")
        )
        costs = self._population.participation_costs
        self._participation_cost = costs[self._slots[: len(costs)]]
        self._has_costs, self._plays_itself = config.has_participation_costs, False
        if types:
            self.worker_obs[..., -1] = np.minimum(1 / (self._exponent - 1), SUMMARY_HIGH)
        self._announced = np.zeros(n_envs, bool)
        self._unlearnable = _range_complaint(config.wanted_hours(), config.hours_limit)
        if self._unlearnable and getattr(config, "workers_learn", False):
            raise ValueError(self._unlearnable)

    def worker_action_space(self) -> spaces.Box:
        return spaces.Box(0, self.config.hours_limit, (1,))

    def worker_observation_space(self) -> spaces.Box:
        return spaces.Box(-SUMMARY_HIGH, SUMMARY_HIGH, self.worker_obs.shape[-1:])

    @property
    def steps_into_period(self) -> int:
        return int(self._announced[0])

    def reset(self, which: Flags) -> None:
        super().reset(which)
        self._announced[which], self.worker_rewards[which] = False, 0
        self._observe(self._no_tax, which)

    def announce(self, rates: Floats, which: Flags) -> int:
        self.step(rates, which & ~self._announced)
        self._plays_itself = True  # for the one step that is left
        return 1

    def step(self, rates: Floats, which: Flags) -> None:
        working = which & self._announced
        self.worker_rewards[which] = self.outcome["reward"][which] = 0
        if working.any():
            self._work(rates, working)
        self._announced ^= which
        self._plays_itself = False
        self._observe(rates, which)

    def script_actions(self, rates: Floats, which: Flags) -> None:
        """Set each worker's action to its exact best response."""
        self.worker_actions[which] = self._best_responses(rates).hours[self._stored(which)]

    def regrets(self, rates: Floats) -> Floats:
        """What each worker would gain from its best response, if the rebate stayed the same."""
        best, own = self._best_responses(rates), self.workers
        gain = (best.income - best.tax - best.effort) - (own.income - own.tax - own.effort)
        return gain[:, self._slots] / self.untaxed["mean_income"][:, None]

    def worker_accounts(self, rates: Floats, out: Floats) -> None:
        if self._unlearnable:  # a trainer's learners, since nobody else asks for these accounts
            raise ValueError(self._unlearnable)
        workers = self.workers
        unit = np.maximum(self._untaxed_pay(), 1e-9 * self.untaxed["mean_income"][:, None])
        out[...] = (np.stack([workers.income - workers.tax, workers.effort]) / unit)[
            ..., self._slots
        ]
        if self.config.elasticity is not None or out[1].max() > STEEPEST_COST:
            # No best response pays or costs so much, so this changes none.
            most = _MOST_FELT * (1 - self.config.rate_min) ** (1 + 1 / (self._exponent - 1))
            beyond = np.log(np.maximum(out[1] / most, 1))
            out[0], out[1] = np.minimum(out[0], most), np.minimum(out[1], most) + beyond

    def arrays(self) -> dict[str, NDArray[Any]]:
        own: dict[str, Any] = {"worker_obs": self.worker_obs, "worker_rewards": self.worker_rewards}
        return super().arrays() | own | {"announced": self._announced}

    def _untaxed_pay(self) -> Floats:
        """What each would earn with no tax, if it worked."""
        workers = self.workers
        if not self._has_costs:
            return workers.untaxed_income
        return np.minimum(workers.potential, workers.skill * self.config.hours_limit)

    def _best_responses(self, rates: Floats) -> WorkerArrays:
        blocks = self._blocks.copy()
        _respond(self.params, blocks, self._cutoffs, rates)
        return all_workers(blocks)

    def _stored(self, which: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The index of these replicas' workers, in the order of `skills`."""
        return np.flatnonzero(which)[:, None], self._slots

    def _work(self, rates: Floats, which: Flags) -> None:
        workers, stored = self.workers, self._stored(which)
        workers.hours[stored] = hours = self.worker_actions[which]
        workers.income[stored] = workers.skill[stored] * hours
        workers.effort[stored] = effort = self._labor_cost * hours**self._labor_exponent
        if self.config.elasticity is not None:
            potential, x = workers.potential[stored], self._exponent
            share = workers.income[stored] / np.maximum(potential, 1 / rules.HUGE)
            workers.effort[stored] = np.where(potential > 0, potential * share**x / x, effort)
        if self._has_costs:
            workers.effort[stored] += self._participation_cost * (hours > 0)
            if self._plays_itself:
                _decline_bad_jobs(self._blocks, self._cutoffs, rates, which)
        self._run_period(rates, which)
        self.worker_rewards[which] = workers.utility[stored]

    def _observe(self, rates: Floats, which: Flags) -> None:
        workers, out, stored = self.workers, self.worker_obs, self._stored(which)
        out[which, :, _SKILL] = _log_scale(workers.skill[stored])
        out[which, :, _UNTAXED_INCOME] = _log_scale(pay := self._untaxed_pay()[stored])
        out[which, :, _LAST_HOURS] = workers.hours[stored] / self.config.hours_limit
        out[which, :, _CHOOSES] = self._announced[which, None]
        out[which, :, len(_OWN) : len(_OWN) + rates.shape[1]] = rates[which, None]
        if self._has_costs:  # as a share of that pay
            share = self._participation_cost / np.maximum(pay, 1e-100)
            out[which, :, len(_OWN) + rates.shape[1]] = np.minimum(share, SUMMARY_HIGH)


@kernel
def _respond(params: tuple, blocks: Floats, cutoffs: Floats, rates: Floats) -> None:
    for b in range(len(blocks)):
        workers = workers_of(blocks[b])
        rules.choose_hours(Params(*params), blocks[b], cutoffs, rates[b])
        fill_taxes(workers.income, cutoffs, rates[b], workers.tax)


@kernel
def _decline_bad_jobs(blocks: Floats, cutoffs: Floats, rates: Floats, which: Flags) -> None:
    for b in range(len(blocks)):
        if which[b]:
            workers = workers_of(blocks[b])
            fill_taxes(workers.income, cutoffs, rates[b], workers.tax)
            for i in range(len(workers.income)):
                if workers.income[i] - workers.tax[i] <= workers.effort[i]:
                    workers.hours[i] = workers.income[i] = workers.effort[i] = 0.0


def _range_complaint(wanted: Wanted, limit: float) -> str | None:
    if wanted.width(limit) <= _WIDEST_RANGE:
        return None
    fix = "Leave max_hours out, or lower it"
    if wanted.width(1.3 * wanted.rarest) > _WIDEST_RANGE:
        fix = "Lower max_hours, or the spread of hours: give elasticity in place of labor_exponent"
    return (
        f"workers who learn choose from 0 to max_hours={limit:g}, and cannot find the "
        f"{wanted.typical.min():.3g} hours that a typical one wants in so wide a range. {fix}"
    )


def _log_scale(amounts: Floats) -> Floats:
    return np.minimum(np.log1p(amounts) / 3, SUMMARY_HIGH)

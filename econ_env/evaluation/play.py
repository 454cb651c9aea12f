"""Plays a planner for one episode per seed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import PlannerLike, Player, as_planner, rate_setter
from econ_env.base.economy import Economy
from econ_env.economics.brackets import Floats
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import Recorded
from econ_env.workers.choosing import has_script

MAX_EVALUATED_PERIODS = 10_000_000
ADAPT_ROUNDS = 4
_WORKERS_PER_BATCH = 1_000_000
_PRACTICE_OFFSET = 2**39


class Played(NamedTuple):
    outcomes: NDArray[Any]  # (episodes, periods)
    rates: Floats  # (episodes, periods, instruments)
    returns: Floats  # (episodes,)
    workers_returns: Floats | None  # (episodes, workers), unless the economy plays its own
    regrets: Floats | None  # (episodes,), where it also knows their best responses


class Episodes(NamedTuple):
    """Episode i is the first that an env plays after `reset(seed=seed + i)`.

    Workers do not learn in them, but may adapt to a planner before, in rounds of `adapt_steps`.
    Shipped workers take over from any who get stuck then, unless `keeps_workers` is true.
    """

    env_id: str
    env_kwargs: Mapping[str, Any] | None = None
    n_episodes: int = 100
    seed: int = 0
    adapt_steps: int = 0
    adapt_rounds: int = ADAPT_ROUNDS  # at most
    levy: tuple[str, Mapping[str, Any]] | None = None  # the id and keywords of other instruments
    keeps_workers: bool = False

    @property
    def config(self) -> Any:
        return registry.find(self.env_id).configure(self.env_kwargs)

    @property
    def keywords(self) -> dict[str, Any]:
        """The env's keywords, without a schedule and with frozen workers."""
        frozen = {"workers_learn": False} if registry.find(self.env_id).learns else {}
        return {**(self.env_kwargs or {}), "tax_annealing_schedule": None, **frozen}

    @property
    def has_networks(self) -> bool:
        """Whether the workers are networks, whose habits were formed under some tax."""
        config = self.config
        return not (has_script(config) or callable(config.workers))

    def with_learning(self) -> "Episodes":
        """The same episodes on the id in which their workers can go on learning."""
        env_id = registry.find(self.env_id)
        if env_id.learns:
            return self
        name, keywords = env_id.with_learning(self.env_kwargs)
        return self._replace(env_id=name, env_kwargs=keywords)

    def with_workers(self, workers: Policy | None) -> "Episodes":
        """The same episodes for these workers as they are, or else for the present ones."""
        given = {} if workers is None else {"workers": workers}
        return self._replace(env_kwargs={**(self.env_kwargs or {}), **given}, adapt_steps=0)

    def without_learning(self) -> "Episodes":
        """The same episodes for the economy's exact or scripted workers."""
        name, keywords = registry.find(self.env_id).without_learning(self.env_kwargs)
        return self._replace(env_id=name, env_kwargs=keywords, adapt_steps=0)

    def batches(
        self, tax_cap: float | None = None, as_game: bool = False
    ) -> Iterator[PlannerBatch]:
        """The episodes, just reset, in as many batches as memory needs."""
        if self.levy:  # the same people, under a tax that this env's instruments cannot set
            (name, changes), exact = self.levy, self.without_learning()
            moved = exact._replace(env_id=name, env_kwargs={**(exact.env_kwargs or {}), **changes})
            yield from moved._replace(levy=None).batches(tax_cap, as_game)
            return
        env_id, config = registry.find(self.env_id), self.config
        if env_id.learns and config.workers is None:
            raise ValueError(
                f"the workers of {env_id.name} start out knowing nothing, so a score against them "
                'would mean nothing: pass trained ones, as in {"workers": env.unwrapped.workers}, '
                "or let them learn first, with adapt_steps="
            )
        most = MAX_EVALUATED_PERIODS // config.n_periods
        n_episodes = checks.integer("n_episodes", self.n_episodes, 1, most)
        size = min(1024, max(1, _WORKERS_PER_BATCH // config.replica_size))
        for first in range(0, n_episodes, size):
            batch = PlannerBatch(self.env_id, min(size, n_episodes - first), self.keywords, as_game)
            begin_episodes(batch, checks.integer("seed", self.seed) + first, tax_cap)
            yield batch

    def practice(self, round_number: int = 0) -> "Episodes":
        """As many other episodes, on which a baseline may prepare for these."""
        return self._replace(seed=self.seed + _PRACTICE_OFFSET + round_number * self.n_episodes)

    def prepare(self, planner: Player) -> None:
        """Let a baseline forget all, and practise."""
        if isinstance(planner, Planner):
            planner.start(checks.integer("seed", self.seed))
            for round_number in range(planner.n_practice_rounds(self.config)):
                list(play_periods(planner, next(self.practice(round_number).batches())))

    def play(
        self,
        planner: PlannerLike,
        tax_cap: float | None = None,
        steer: Callable[[PlannerBatch], None] | None = None,
    ) -> Played:
        """Play every episode. `steer` is handed each batch as a game, before its first period."""
        planner = as_planner(planner)
        self.prepare(planner)
        parts = []
        for batch in self.batches(tax_cap, as_game=steer is not None):
            if steer:
                steer(batch)
            parts.append(_played(planner, batch))
        fields = zip(*parts, strict=True)
        return Played._make(None if each[0] is None else np.concatenate(each) for each in fields)

    def replay(self, rates: Floats) -> Iterator[tuple[int, Economy]]:
        """Play under known rates, yielding the periods played and the economy, from 0 on."""
        planner = Recorded(rates)
        for batch in self.batches():
            yield 0, batch.economy
            yield from ((period + 1, batch.economy) for period in play_periods(planner, batch))


def _played(planner: Player, batch: PlannerBatch) -> Played:
    outcomes, rates, regrets = [], [], []
    for _ in play_periods(planner, batch):
        outcomes.append(batch.economy.outcome.copy())
        rates.append(batch.government.rates.copy())
        if batch.workers and batch.game.exact:
            regrets.append(batch.game.regrets(rates[-1]).mean(axis=1))
    played = np.stack(outcomes, axis=1)
    returns = (played["reward"] * batch.config.return_discount ** np.arange(len(rates))).sum(axis=1)
    by_worker = batch.workers.returns if batch.workers else None
    regret = np.mean(regrets, axis=0) if regrets else None
    return Played(played, np.stack(rates, axis=1), returns, by_worker, regret)


def begin_episodes(batch: PlannerBatch, seed: int | Sequence[int], tax_cap: float | None) -> None:
    """Reset every replica, seeded from `seed` on, under this cap or else with the mask open."""
    batch.mask.set_tax_cap(batch.config.largest_rate if tax_cap is None else tax_cap)
    batch.seed(seed)
    batch.reset(batch.everyone)


def play_periods(planner: Player, batch: PlannerBatch) -> Iterator[int]:
    """Play a batch that was just reset to its horizon, yielding after each period."""
    set_rates = rate_setter(planner, batch)
    for period in range(batch.config.n_periods):
        set_rates()
        batch.play(batch.everyone)
        yield period

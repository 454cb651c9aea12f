"""Compares planners with the ladder of baselines, on one set of episodes."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baselines.reports.run_report import page_at, write_comparison
from curricula import checks
from econ_env import Evaluation
from econ_env.adapters import registry
from econ_env.adapters.rate_setters import PlannerLike, as_planner
from econ_env.economics.brackets import Floats
from econ_env.evaluation import ladder
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import ADAPT_ROUNDS, Episodes
from econ_env.evaluation.score import as_trained, assess, checked_episodes, complaints
from econ_env.planners import FreeMarket
from econ_env.planners.simple import FixedRates

Comparison = dict[str, Any]  # plain data, as `summary.json` holds it and reports read it


def compare(
    planners: PlannerLike | Mapping[str, PlannerLike],
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    n_episodes: int = 100,
    seed: int = 0,
    *,
    out: str | Path | None = None,
    tax_cap: float | None = None,
    adapt_steps: int = 0,
    adapt_rounds: int = ADAPT_ROUNDS,
) -> Comparison:
    """Play your planners and the ladder of baselines on the same episodes.

    Each model meets its own workers, and all other planners meet those of the first model.

    Args:
        planners: Anything that `econ_env.evaluate` takes, or a dict of up to 100 such by name.
        env_id: The economy's Gymnasium id.
        env_kwargs: The env's keywords. None keeps their defaults.
        n_episodes: How many episodes each planner plays.
        seed: The episodes are seeded `seed`, `seed + 1` and so on.
        out: A folder or an .html file for the report. None writes no report.
        tax_cap: The cap that models play under. None is the one that each one's training reached.
        adapt_steps: If above 0, workers first learn under each planner, in rounds of this many
            periods.
        adapt_rounds: The most such rounds, by default 4. They end sooner once the workers settle.

    Returns:
        The table as plain data, with your rows under "planners" and the baselines' under "ladder".
    """
    given = planners if isinstance(planners, Mapping) else {"Your planner": planners}
    named = {str(name): as_planner(planner) for name, planner in given.items()}
    checks.integer("the number of planners", len(named), 1, 100)
    page = None if out is None else page_at(Path(out))  # refused now, and not after playing
    episodes = checked_episodes(env_id, env_kwargs, n_episodes, seed, adapt_steps, adapt_rounds)
    trained = {name: as_trained(each, episodes, tax_cap) for name, each in named.items()}
    shared = next((own for own, _ in trained.values() if own is not episodes), episodes)
    results = {
        name: assess(named[name], shared if own is episodes else own, cap)
        for name, (own, cap) in trained.items()
    }
    entries = [_own_entry(name, named[name], result) for name, result in results.items()]
    comparison = Ladder.of(shared).beside(entries, tax_cap)
    for name, result in results.items():
        for complaint in complaints(result):
            warnings.warn(f"{name}: {complaint}", stacklevel=2)
    if page:
        write_comparison(comparison, episodes.env_id, page)
    return comparison


class Entry(NamedTuple):
    """A planner's row, and each episode's value of what it is ranked by."""

    row: ladder.Row
    merits: Floats

    @classmethod
    def of(cls, name: str, result: Evaluation, brief: bool = False) -> "Entry":
        row, largest = ladder.row(name, result, brief), result._episodes.config.largest_rate
        row["tax_cap"] = None if result.tax_cap == largest else result.tax_cap
        return cls(row, result.merits(brief))


def _own_entry(name: str, planner: Any, result: Evaluation, brief: bool = False) -> Entry:
    """A user's fixed rates are listed in full, even in a bracket that nobody reaches."""
    entry = Entry.of(name, result, brief)
    if isinstance(planner, FixedRates | list):
        entry.row["rates"] = result.rates[0, 0].tolist()
    return entry


class Ladder(NamedTuple):
    """The baselines' results on some episodes. They play once, however many planners are judged.

    A `brief` one judges by the env's objective alone, and leaves out what is slow.
    """

    episodes: Episodes
    rivals: Sequence[Entry]
    bounds: Sequence[ladder.Row] = ()
    brief: bool = False

    @classmethod
    def of(
        cls, episodes: Episodes, brief: bool = False, more: Mapping[str, Any] | None = None
    ) -> "Ladder":
        """`more` are baselines beyond the economy's own."""
        return cls._played(episodes, ladder.rivals(episodes, brief, more), brief)

    @classmethod
    def of_no_tax(cls, episodes: Episodes) -> "Ladder":
        return cls._played(episodes, {ladder.FREE_MARKET: FreeMarket()}, brief=True)

    @classmethod
    def _played(cls, episodes: Episodes, rivals: Mapping[str, Any], brief: bool) -> "Ladder":
        """The optimum is each population's own, for exact workers."""
        entries = []
        for name, rival in rivals.items():
            own = episodes.without_learning() if name == ladder.OPTIMUM else episodes
            entries.append(Entry.of(name, assess(rival, own), brief))
        return cls(episodes, entries, ladder.bound_rows(episodes), brief)

    def compare(self, planners: Mapping[str, Any], tax_cap: float | None = None) -> Comparison:
        """The cap binds only networks."""
        entries = [
            _own_entry(name, planner, assess(planner, self.episodes, tax_cap), self.brief)
            for name, planner in planners.items()
        ]
        return self.beside(entries, tax_cap)

    def beside(self, entries: Sequence[Entry], tax_cap: float | None) -> Comparison:
        episodes, config = self.episodes, self.episodes.config
        caps = [*(each.row["tax_cap"] for each in entries), tax_cap, config.largest_rate]
        return {
            "seed": episodes.seed,
            "n_episodes": episodes.n_episodes,
            "tax_cap": next(cap for cap in caps if cap is not None),
            "unadapted": episodes.has_networks and not episodes.adapt_steps,
            "adapt_steps": episodes.adapt_steps,
            "needs_audit": registry.find(episodes.env_id).family.audit is not None,
            **config.for_reports(),
            "planners": [each.row | {"leads": self._leads(each)} for each in entries],
            "ladder": [*(rival.row for rival in self.rivals), *self.bounds],
        }

    def _leads(self, entry: Entry) -> dict[str, Any]:
        """The lead over each rival, paired by episode, where both could be measured."""
        gaps = {rival.row["name"]: entry.merits - rival.merits for rival in self.rivals}
        gaps = {name: gap for name, gap in gaps.items() if np.isfinite(gap).all()}
        return {k: {"mean": float(v.mean()), "interval": mean_interval(v)} for k, v in gaps.items()}

"""Compares planners with the ladder of baselines, on one set of episodes."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.reports.run_report import page_at, write_comparison
from curricula import checks
from econ_env import Evaluation
from econ_env.adapters.rate_setters import as_planner
from econ_env.evaluation import ladder
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import as_trained, assess, checked_episodes, complaints
from econ_env.planners import FreeMarket
from econ_env.planners.simple import FixedRates

Comparison = dict[str, Any]  # plain data, as `summary.json` holds it and reports read it


def compare(
    planners: Any,
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    n_episodes: int = 100,
    seed: int = 0,
    *,
    out: str | Path | None = None,
    tax_cap: float | None = None,
    adapt_steps: int = 0,
) -> Comparison:
    """Play your planners and the ladder on the same episodes, and return the table as plain data.

    `planners` is anything that `econ_env.evaluate` takes, or a dict of such by name, and the other
    arguments are that function's. With `out`, a folder or an .html file, it writes the report too.
    Each model meets its own workers, and all other planners meet those of the first.
    """
    given = planners if isinstance(planners, Mapping) else {"Your planner": planners}
    named = {str(name): as_planner(planner) for name, planner in given.items()}
    checks.integer("the number of planners", len(named), 1, 100)
    page = None if out is None else page_at(Path(out))  # refused now, and not after playing
    episodes = checked_episodes(env_id, env_kwargs, n_episodes, seed, adapt_steps)
    terms = {name: as_trained(each, episodes, tax_cap) for name, each in named.items()}
    shared = next((own for own, _ in terms.values() if own is not episodes), episodes)
    results = {
        name: assess(named[name], shared if own is episodes else own, cap)
        for name, (own, cap) in terms.items()
    }
    unadapted = shared is not episodes and not adapt_steps
    comparison = Ladder(shared, unadapted=unadapted).compare(named, tax_cap, results)
    for name, result in results.items():
        for complaint in complaints(result):
            warnings.warn(f"{name}: {complaint}", stacklevel=2)
    if page:
        write_comparison(comparison, episodes.env_id, page)
    return comparison


class Ladder:
    """The baselines' results on some episodes. They play once, however many planners are judged."""

    def __init__(
        self,
        episodes: Episodes,
        brief: bool = False,
        unadapted: bool = False,
        more: Mapping[str, Any] | None = None,
    ) -> None:
        """A `brief` one judges by the env's objective alone, and leaves out what is slow.

        `unadapted` says that the workers learned under another planner than those that they meet.
        `more` are baselines beyond the economy's own.
        """
        self.episodes, self.unadapted, self._brief = episodes, unadapted, brief
        untaxed = {ladder.FREE_MARKET: FreeMarket()}
        rivals = untaxed if brief and unadapted else ladder.rivals(episodes, brief, more)
        self._rivals = {k: assess(v, self._episodes_of(k)) for k, v in rivals.items()}
        self._rows = [ladder.row(name, result, not brief) for name, result in self._rivals.items()]
        self._rows += ladder.bound_rows(episodes)

    def compare(
        self,
        planners: Mapping[str, Any],
        tax_cap: float | None = None,
        results: Mapping[str, Evaluation] | None = None,
    ) -> Comparison:
        """The cap binds only networks. `results` are the planners', if they have already played."""
        config = self.episodes.config
        results = results or {k: assess(v, self.episodes, tax_cap) for k, v in planners.items()}
        largest = config.largest_rate
        caps = {k: v.tax_cap for k, v in results.items() if v.tax_cap not in (None, largest)}
        return {
            "seed": self.episodes.seed,
            "n_episodes": self.episodes.n_episodes,
            "tax_cap": next(iter(caps.values()), largest if tax_cap is None else tax_cap),
            "unadapted": self.unadapted,
            "adapt_steps": self.episodes.adapt_steps,
            **config.for_reports(),
            "planners": [
                ladder.row(name, result, not self._brief)
                | {"leads": self._leads(result), "tax_cap": caps.get(name)}
                | _as_typed(planners[name], result)
                for name, result in results.items()
            ],
            "ladder": self._rows,
        }

    def _episodes_of(self, name: str) -> Episodes:
        """The optimum is each population's own, for exact workers."""
        return self.episodes.without_learning() if name == ladder.OPTIMUM else self.episodes

    def _leads(self, result: Evaluation) -> dict[str, Any]:
        """The gain in return over each rival, paired by episode."""
        gaps = {name: result.returns - rival.returns for name, rival in self._rivals.items()}
        return {k: {"mean": float(v.mean()), "interval": mean_interval(v)} for k, v in gaps.items()}


def _as_typed(planner: Any, result: Evaluation) -> dict[str, Any]:
    """Fixed rates are listed in full, even in a bracket that nobody reaches."""
    is_fixed = isinstance(as_planner(planner), FixedRates)
    return {"rates": result.rates[0, 0].tolist()} if is_fixed else {}

"""Where a planner stands: its result beside the ladder's, and who gains and loses under it."""

from collections.abc import Mapping
from typing import Any

from baselines.experiments.config import RunConfig
from baselines.two_level.settings import LEARN
from econ_env import Evaluation
from econ_env.evaluation import ladder
from econ_env.evaluation.incidence import incidence
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import FreeMarket, Policy

PLANNER = "Learned planner"


def name_of(config: RunConfig) -> str:
    """What tables call the run's planner."""
    if config.planner_starts_at >= config.total_timesteps:
        return "First phase"
    side = getattr(config.hyperparameters, "planner", None)
    return PLANNER if side is None or side.play == LEARN else "Fixed planner"


class Arena:
    """One set of episodes. The ladder plays them once, however many planners are judged."""

    def __init__(
        self, config: RunConfig, seeds: range, workers: Policy | None = None, brief: bool = False
    ) -> None:
        """A `brief` one judges by the run's objective alone and, if workers learn, by no tax.

        In any other, workers who learn inside the env first adapt to each planner.
        """
        episodes = config.episodes(seeds, workers)
        self.episodes = episodes = episodes._replace(adapt_steps=0 if brief else config.adapt_steps)
        self._economy, self._every_objective = config.economy, not brief
        with_own = workers is not None and episodes.keywords.get("workers") is workers
        self.unadapted = with_own and config.keeps_final and not episodes.adapt_steps
        untaxed = {ladder.FREE_MARKET: FreeMarket()}
        rivals = untaxed if brief and self.unadapted else ladder.rivals(episodes, brief)
        self._rivals = {k: assess(v, self._episodes_of(k)) for k, v in rivals.items()}
        self._ladder = [self._row(name, result) for name, result in self._rivals.items()]
        self._ladder += ladder.bound_rows(episodes)

    def standing(self, planners: Mapping[str, Any], tax_cap: float | None = None) -> dict[str, Any]:
        """Plain data on `planners`, by name, and on their rivals. The cap binds only networks."""
        results = {name: assess(p, self.episodes, tax_cap) for name, p in planners.items()}
        is_capped = tax_cap is not None and tax_cap < self._economy.largest_rate
        capped = [k for k, v in planners.items() if is_capped and isinstance(v, Policy)]
        rows = [
            self._row(name, result)
            | {"leads": self._leads(result), "tax_cap": tax_cap if name in capped else None}
            for name, result in results.items()
        ]
        return {
            "seed": self.episodes.seed,
            "n_episodes": self.episodes.n_episodes,
            "welfare": self._economy.welfare,
            "tax_cap": self._economy.largest_rate if tax_cap is None else tax_cap,
            "unadapted": self.unadapted,
            "adapt_steps": self.episodes.adapt_steps,
            "bracket_cutoffs": list(self._economy.bracket_cutoffs),
            "planners": rows,
            "ladder": self._ladder,
        }

    def _episodes_of(self, name: str) -> Episodes:
        """The optimum is each population's own, for exact workers."""
        return self.episodes.without_learning() if name == ladder.OPTIMUM else self.episodes

    def _row(self, name: str, result: Evaluation) -> ladder.Row:
        episodes = self._episodes_of(name).with_workers(result.workers)
        row = ladder.row(name, result, episodes, self._every_objective)
        return row | incidence(result.rates, episodes)

    def _leads(self, result: Evaluation) -> dict[str, Any]:
        """The gain in return over each rival, paired by episode."""
        gaps = {name: result.returns - rival.returns for name, rival in self._rivals.items()}
        return {k: {"mean": float(v.mean()), "interval": mean_interval(v)} for k, v in gaps.items()}

"""Where a planner stands: its result beside the ladder's, and who gains and loses under it."""

from collections.abc import Mapping
from typing import Any

from baselines.experiments.config import RunConfig
from econ_env import Evaluation
from econ_env.evaluation import ladder
from econ_env.evaluation.incidence import incidence
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess

PLANNER = "Learned planner"


class Arena:
    """One set of episodes. The ladder plays them once, however many planners are judged."""

    def __init__(self, config: RunConfig, seeds: range, every_objective: bool = True) -> None:
        self.episodes = episodes = Episodes(config.env_id, config.env, len(seeds), seeds.start)
        self._economy, self._every_objective = config.economy, every_objective
        self._rivals = {name: assess(p, episodes) for name, p in ladder.rivals(episodes).items()}
        self._ladder = [self._row(name, result) for name, result in self._rivals.items()]
        self._ladder += ladder.bound_rows(episodes)

    def standing(self, planners: Mapping[str, Any], tax_cap: float | None = None) -> dict[str, Any]:
        """Plain data on `planners`, by name, and on their rivals."""
        results = {name: assess(p, self.episodes, tax_cap) for name, p in planners.items()}
        return {
            "seed": self.episodes.seed,
            "n_episodes": self.episodes.n_episodes,
            "welfare": self._economy.welfare,
            "bracket_cutoffs": list(self._economy.bracket_cutoffs),
            "planners": [self._row(k, v) | {"leads": self._leads(v)} for k, v in results.items()],
            "ladder": self._ladder,
        }

    def _row(self, name: str, result: Evaluation) -> ladder.Row:
        row = ladder.row(name, result, self.episodes, self._every_objective)
        return row | incidence(result.rates, self.episodes)

    def _leads(self, result: Evaluation) -> dict[str, Any]:
        """The gain in return over each rival, paired by episode."""
        gaps = {name: result.returns - rival.returns for name, rival in self._rivals.items()}
        return {k: {"mean": float(v.mean()), "interval": mean_interval(v)} for k, v in gaps.items()}

"""The first quarter of the AI Economist's own training run, with its schedules at full length."""

import csv
from pathlib import Path
from typing import NamedTuple

from baselines.configs.loading import load_config
from baselines.runs import ranking
from baselines.runs.training import train
from baselines.storage.folder import RunFolder
from benchmarks.results import Result
from benchmarks.survival.trials import adapt_to, rivals
from econ_env.evaluation.ladder import FREE_MARKET

PAPER = "The paper's recipe"
# In periods of 100 ticks: a first phase of 25 million ticks, and 100 million of the second's 400.
_N_STEPS, _FIRST_SHARE = 1_260_000, 0.2
_CHANGES = {
    "hyperparameters.first_phase.share": _FIRST_SHARE,
    "curriculum.schedule": {"kind": "linear", "warmup": -0.03, "slope": 3.36},
    "hyperparameters.planner.ent_coef": {
        "kind": "linear",
        "warmup": 0,
        "slope": 2,
        "start": 2.0,
        "end": 0.125,
        "clock": "progress",
    },
    "evaluation.n_evaluations": 50,
}


class PaperRecipe(NamedTuple):
    preset: str = "world-paper-recipe"
    seed: int = 0
    scale: float = 1

    def run(self, work: Path) -> Result:
        """Train, and then let the run's last workers adapt to its planner and to no tax."""
        folder = RunFolder(work / f"paper-{self.seed}")
        own = {"seed": self.seed, "total_timesteps": round(_N_STEPS * self.scale)}
        train(self.preset, folder.path, _CHANGES | own)
        contenders = [ranking.planner_of(folder, PAPER), rivals()[FREE_MARKET]]
        config = load_config(folder.path)
        found = adapt_to(contenders, config, folder.path, work, self.scale)
        with folder.metrics.open() as file:
            rows = list(csv.DictReader(file))
        names = ("timesteps", "tax_cap", "productivity", "equality")
        curves = {name: [float(row[name]) for row in rows] for name in names}
        return {"planners": found, "curves": curves}

"""What the study trains: first phases, planners, and workers who adapt to each planner.

Policies and checkpoints go into `work`, so that trials can share them and continue after a stop.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config
from baselines.runs import ranking
from baselines.runs.adaptation import Adapted, Contender, Terms, adapt
from baselines.runs.building import make_trainer
from baselines.trainers import seeds
from baselines.storage.files import replacing, write_json
from baselines.trainers.game.evolution import EvolvingPlanner
from benchmarks.results import Result
from econ_env.adapters.batch import PlannerBatch

PRESET = "world-two-level-v1"
UTILITY, PRODUCT = "inverse_income_utility", "equality_productivity"
OURS, EVOLVED_FLAT, FALLING = "Ours", "Evolved flat rate", "Best falling rate"

# Every adaptation is this long. One round can look flat while the workers are still drifting.
_ROUND, _N_ROUNDS, _N_EPISODES = 38_400, 4, 200
_N_POINTS = 24  # kept of each curve
_VARIES = {OURS: ["level", "trend"], EVOLVED_FLAT: ["level"]}
_FLAT_RATES, _ELASTICITIES = (0.1, 0.2, 0.3, 0.4, 0.5), (2.0, 3.0, 5.0)
_LEVELS, _TRENDS = (0.25, 0.4), (0.15, 0.3)
_KEPT = (UTILITY, PRODUCT, "productivity", "equality")


class Rate(NamedTuple):
    """One rate for all brackets, which falls from `level + trend` through `level` at half time."""

    level: float
    trend: float


def rivals() -> dict[str, Contender]:
    """The planners who do not learn, by name."""
    falling = [
        Contender(f"{level:.0%} with a trend of {trend:.0%}", Rate(level, trend), None, FALLING)
        for level, trend in product(_LEVELS, _TRENDS)
    ]
    fixed = ranking.baselines(load_config(PRESET), _FLAT_RATES, _ELASTICITIES)
    return {each.name: each for each in [*fixed, *falling]}


class FirstPhase(NamedTuple):
    seed: int = 0
    scale: float = 1

    def run(self, work: Path) -> Result:
        """Train and save the workers, and see what they produce with no tax."""
        n_steps = load_config(PRESET).planner_starts_at * self.scale
        trainer = _trained(self.seed, n_steps, {"hyperparameters.first_phase.share": 1})
        with replacing(self.workers(work)) as file:
            trainer.policies()["workers"].save(file)
        untaxed = trainer.evaluate(seeds.seeds_for(seeds.FINAL, self.seed, _n_episodes(self.scale)))
        return {name: getattr(untaxed, name) for name in ("productivity", "equality")}

    def workers(self, work: Path) -> Path:
        return work / f"workers-{self.seed}-{self.scale:g}.npz"


class Contest(NamedTuple):
    """The workers of one first phase adapt to each of the `planners`, all for equally long."""

    objective: str  # of the planners who learn
    planners: Sequence[str]
    discount: float | None = None  # the workers' as they adapt, if it is not the preset's
    seed: int = 0
    scale: float = 1

    def run(self, work: Path) -> Result:
        first = FirstPhase(self.seed, self.scale)
        if not (workers := first.workers(work)).exists():
            first.run(work)
        evolved = {n: self._evolve(_VARIES[n], workers) for n in self.planners if n in _VARIES}
        known = rivals() | {name: Contender(name, rate) for name, rate in evolved.items()}
        contenders = [_playable(known[name], work) for name in self.planners]
        patience = {"hyperparameters.workers.gamma": self.discount} if self.discount else {}
        config = load_config(PRESET, {"seed": self.seed, **patience})
        found = adapt_to(contenders, config, workers, work, self.scale)
        return {"planners": found, "evolved": evolved}

    def _evolve(self, varies: list[str], workers: Path) -> Rate:
        """The preset's second phase. Its planner is kept for other contests."""
        file = workers.with_name(f"{workers.stem}-{self.objective}-{'-'.join(varies)}.json")
        if not file.exists():
            preset = load_config(PRESET)
            n_steps = (preset.total_timesteps - preset.planner_starts_at) * self.scale
            changes = {
                "env.welfare": self.objective,
                "hyperparameters.first_phase.share": 0,
                "hyperparameters.workers.start": str(workers),
                "hyperparameters.planner.varies": varies,
            }
            mean = _trained(self.seed, n_steps, changes).learner_state()["planner"]["mean"]
            write_json(file, mean[-2:].round(5).tolist())
        return Rate(*json.loads(file.read_text()))


def adapt_to(
    contenders: Sequence[Contender],
    config: RunConfig,
    workers: Path,
    work: Path,
    scale: float,
) -> dict[str, Result]:
    """What each contender comes to, once these workers have adapted to it."""
    terms = Terms(config, workers, round(_ROUND * scale), _N_ROUNDS, _n_episodes(scale), _N_ROUNDS)
    results = adapt(contenders, terms, work / "adaptation", n_processes=1)
    return {each.contender.name: _in_brief(each) for each in results}


def _in_brief(result: Adapted) -> Result:
    n_points = min(_N_POINTS, len(result.curve))
    parts = np.array_split([row[UTILITY] for row in result.curve], n_points)
    return {
        "before": {name: result.before[name].mean() for name in _KEPT},
        "after": {name: result.after[name].mean() for name in _KEPT},
        "is_flat": result.is_flat,
        "curve": [part.mean() for part in parts],
    }


def _trained(seed: int, n_steps: float, changes: Mapping[str, Any]) -> Any:
    """The trainer at the end of `econ-env train`, without the evaluations along the way."""
    config = load_config(PRESET, {"seed": seed, "total_timesteps": round(n_steps), **changes})
    trainer = make_trainer(config)
    trainer.advance(config.total_timesteps)
    return trainer


def _playable(contender: Contender, work: Path) -> Contender:
    """A `Rate` plays from the policy file that evolution would save for it."""
    if not isinstance(rate := contender.play, Rate):
        return contender
    config, path = load_config(PRESET), work / f"rate-{rate.level}-{rate.trend}.npz"
    planner = EvolvingPlanner(PlannerBatch(config.env_id, 2, config.env, as_game=True), 2, ())
    planner.load_state_dict({"mean": [0.0] * config.economy.n_brackets + list(rate)})
    with replacing(path) as file:
        planner.policy.save(file)
    return contender._replace(play=str(path))


def _n_episodes(scale: float) -> int:
    return max(round(_N_EPISODES * scale), 2)

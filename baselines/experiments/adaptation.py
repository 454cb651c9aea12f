"""Scores planners in the world after the workers have adapted to each, all on equal terms.

Workers who have not yet adapted to a tax keep working, which flatters it. So each planner is
frozen, and the same starting workers train against it with the same budget, seeds and settings.
"""

import contextlib
import functools
import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config
from baselines.configs.upgrade import as_written
from baselines.experiments.adapting import adapt_one
from baselines.experiments.processes import n_cores, run_side_by_side
from baselines.runs import checkpoints
from baselines.two_level.fixed_sides import check_sides
from curricula import Linear
from econ_env.adapters import registry
from econ_env.evaluation.adaptation import FINAL_RATE, SETTLING_SHARE
from econ_env.planners import Policy
from econ_env.workers.config import LearningConfig
from econ_env.workers.policies import load_workers

FLAT_WITHIN = 0.03  # of the workers' return, from one third of their training to the next
_PRESET = "world-two-level"


class Contender(NamedTuple):
    name: str
    play: Any  # as in `hyperparameters.planner.play`
    tax_cap: float | None = None
    candidate_for: str | None = None  # the baseline for which the best candidate will stand


class Terms(NamedTuple):
    """What is the same for every contender."""

    config: RunConfig  # gives the economy, the seed, and how workers learn
    workers: str | Path
    n_steps: int  # in a round. Rounds go on until every return is flat, or up to `max_rounds`
    max_rounds: int
    n_episodes: int
    min_rounds: int = 1


class Adapted(NamedTuple):
    """`before`, `after` and `practice` map each measure to its values by episode."""

    contender: Contender
    curve: list[dict[str, float]]
    before: dict[str, Any]
    after: dict[str, Any]
    practice: dict[str, Any]

    @property
    def is_flat(self) -> bool:
        """Whether the workers' return moved by less than `FLAT_WITHIN`, or than its own noise."""
        returns = [row["workers_return"] for row in self.curve]
        if len(returns) < 6:
            return False
        _, middle, last = np.array_split(returns, 3)
        noise = 2 * np.sqrt(np.mean(np.diff(last) ** 2) / len(last))  # two standard errors
        return bool(abs(last.mean() - middle.mean()) <= max(FLAT_WITHIN * abs(last.mean()), noise))


def adapt(
    contenders: Sequence[Contender],
    terms: Terms,
    folder: Path,
    n_processes: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Adapted]:
    """Work that `folder` holds from an earlier call on the same terms is kept."""
    configs = [worker_training(terms, contender) for contender in contenders]
    for config in configs:
        check_sides(config)
    files = [folder / _file_name(*pair, terms) for pair in zip(contenders, configs, strict=True)]
    for n_rounds in range(1, terms.max_rounds + 1):
        budget = n_rounds * terms.n_steps
        jobs = [
            (_round_of(config, budget), file)
            for file, config in dict(zip(files, configs, strict=True)).items()
            if not (file.exists() and str(budget) in checkpoints.read(file)["scores"])
        ]
        n = min(n_processes or n_cores(), len(jobs))
        shares = [partial(_work, jobs[i::n], terms.n_episodes) for i in range(n)]
        report = partial(_report_progress, files, budget, on_progress)
        if failures := [why for why in run_side_by_side(shares, n, report) if why]:
            raise ValueError(f"adaptation failed: {failures[0]}")
        results = [_read(*pair, budget) for pair in zip(contenders, files, strict=True)]
        if n_rounds >= terms.min_rounds and all(result.is_flat for result in results):
            break
    return results


def worker_training(terms: Terms, contender: Contender) -> RunConfig:
    """A run of workers against the contender, at the settings that their training ended with."""
    given, learned = terms.config, as_two_level(terms.config)
    settings: Any = learned.hyperparameters
    final = {
        name: learned.final_value(getattr(settings.workers, name))
        for name in ("learning_rate", "ent_coef")
    }
    start = {"play": "learn", "start": str(terms.workers), "labor_cost": 1}
    ignored = ("welfare", "tax_annealing_schedule", "mask_penalty")  # they change no worker
    cap = contender.tax_cap and min(contender.tax_cap / given.economy.largest_rate, 1)
    return load_config(
        {
            **{key: getattr(learned, key) for key in ("env_id", "seed", "algo", "n_envs")},
            "format_version": given.format_version,
            "env": {key: value for key, value in learned.env.items() if key not in ignored},
            "total_timesteps": terms.n_steps,
            "curriculum": {"schedule": 1 if cap is None else cap},
            "hyperparameters": {
                "workers": settings.workers.model_dump(mode="json") | final | start,
                "planner": {"play": contender.play},
                "device": settings.device,
            },
        }
    )


def as_two_level(config: RunConfig) -> RunConfig:
    """A config in the same economy that says how workers learn: as in this run, if they did."""
    if config.hyperparameters.plays_workers:
        return config
    env_id, keywords = registry.find(config.env_id).without_learning(config.env)
    changes: dict[str, Any] = {"env_id": env_id, "env": keywords, "seed": config.seed}
    if isinstance(economy := config.economy, LearningConfig):
        own = economy.settings(config.n_envs)
        workers = (
            own.model_dump(mode="json", exclude={"n_threads"}) | own.pace_at(math.inf)._asdict()
        )
        changes |= {"hyperparameters.workers": workers, "n_envs": config.n_envs}
    return load_config(_PRESET, changes | {"hyperparameters.planner": {"play": "free-market"}})


def _round_of(config: RunConfig, budget: int) -> dict[str, Any]:
    """The round that ends at `budget`. The learning rate falls there, to steady the score."""
    plain, fall = config.to_dict(), SETTLING_SHARE * config.total_timesteps
    workers = plain["hyperparameters"]["workers"]
    rate = workers["learning_rate"]
    ramp = Linear(budget - fall, 1 / fall, start=rate, end=rate * FINAL_RATE)
    workers["learning_rate"] = ramp.to_dict() | {"clock": "steps"}
    return plain | {"total_timesteps": budget}


def _file_name(contender: Contender, config: RunConfig, terms: Terms) -> str:
    """A name that changes with anything that would change the result, such as a weight."""
    plain = as_written(config.to_dict())
    sides, digest = plain["hyperparameters"], hashlib.sha256()
    policies = [load_workers(sides["workers"].pop("start"))]
    if isinstance(contender.play, str) and Path(contender.play).is_file():
        policies.append(Policy.load(sides["planner"].pop("play")))
    for policy in policies:
        digest.update(b"".join(w.tobytes() for member in policy.members for w, _ in member))
    digest.update(json.dumps([plain, terms.n_episodes], sort_keys=True).encode())
    return f"{re.sub(r'[^a-z0-9.]+', '-', contender.name.lower())}-{digest.hexdigest()[:8]}.npz"


def _work(jobs: Sequence[tuple[Mapping[str, Any], Path]], n_episodes: int) -> None:
    for config, file in jobs:
        adapt_one(load_config(config), file, n_episodes)


def _report_progress(files: Sequence[Path], budget: int, tell: Callable[[int, int], None]) -> None:
    tell(sum(min(_steps(file), budget) for file in files), len(files) * budget)


def _steps(file: Path) -> int:
    with contextlib.suppress(OSError):
        return _steps_at(file, file.stat().st_mtime_ns)
    return 0


@functools.lru_cache(maxsize=1024)
def _steps_at(file: Path, modified: int) -> int:
    return checkpoints.read(file)["trainer"]["timesteps"]


def _read(contender: Contender, file: Path, budget: int) -> Adapted:
    record = checkpoints.read(file)
    steps = [row["timesteps"] for row in record["curve"]]
    curve, scores = record["curve"][: np.searchsorted(steps, budget) + 1], record["scores"]
    after = scores[str(budget)]
    return Adapted(contender, curve, scores["0"]["fresh"], after["fresh"], after["practice"])

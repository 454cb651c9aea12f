"""The two things that can be tuned: a run config, and a user's own training function."""

import uuid
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from baselines.experiments.config import RunConfig
from baselines.experiments.loading import load_config, to_yaml
from baselines.experiments.training import new_run
from baselines.runs.files import write_text
from baselines.tuning import outputs
from baselines.tuning.curves import Curve
from baselines.tuning.database import sqlite_url
from baselines.tuning.sampling import grid_size
from baselines.tuning.settings import (
    Params,
    Range,
    TuningSettings,
    schedule_of,
    without_annealing,
)
from baselines.tuning.study import Spec
from baselines.tuning.tuner import OnProgress, run_study
from curricula import Constant, Schedule, checks

MAX_TRIALS = 100_000
DEFAULT_STUDY = "econ-env"
_NOT_TUNABLE = ("seed", "curriculum", "curriculum.clock", "curriculum.budget", "format_version")


@dataclass(frozen=True)
class Tuned:
    """A study's outcome: the best trial's schedule and other parameters, and the verdict."""

    schedule: Schedule
    params: Params
    value: float
    verdict: dict[str, Any]


def tune_schedule(
    train: Callable[..., Any],
    out: str | Path,
    n_trials: int,
    *,
    budget: float = 1.0,
    seed: int = 0,
    n_processes: int | None = None,
    storage: str | None = None,
    study: str = DEFAULT_STUDY,
    **settings: Any,
) -> Tuned:
    """Find the best schedule for `train(schedule, seed)`, and test it against no annealing.

    `train` returns its learning curve, as (step, evaluation return) pairs, or just the final
    return. No annealing reaches it as `Constant(1)`. `budget` is what the schedule's clock reads
    when training ends. `settings` are those of a config's `tuning` section: `space`, `search`,
    `objective`, `n_seeds` and `n_verdict_seeds`. Further keys of `space` reach `train` as
    keywords, which need defaults. Training runs in this process unless `n_processes` is given.
    """
    if not callable(train):
        raise TypeError(f"train must be a function of a schedule and a seed, got {train!r:.80}")
    budget = checks.number("budget", budget, low=1e-9)
    tuning = TuningSettings.parse(settings).scaled_to(budget)
    if n_processes is not None:
        n_processes = checks.integer("n_processes", n_processes, 1, 1024)
    spec = _spec(tuning, {"budget": budget}, seed, n_trials, Path(out), storage, study)
    verdict = run_study(partial(_call_user, train), spec, Path(out), n_processes)
    params = verdict["winner"]["params"]
    schedule, others = schedule_of(params) or Constant(1), without_annealing(params)
    best = {"format_version": 1, "schedule": schedule.to_dict(), "params": others}
    write_text(Path(out) / "best.yaml", to_yaml(best))
    return Tuned(schedule, others, verdict["winner"]["value"], verdict)


def plan_study(
    data: dict[str, Any], out: Path, n_trials: int, storage: str | None, study: str
) -> Spec:
    """Check a config with its `tuning` section, and every end of its space, before any training."""
    base = load_config(data)
    if own := base.economy.tax_annealing_schedule:  # the same thing, where the tuner can vary it
        moved = {"curriculum.schedule": own.to_dict(), "curriculum.clock": "episodes"}
        base = load_config(base, moved | {"env.tax_annealing_schedule": None})
    try:
        settings = TuningSettings.parse(data.get("tuning") or {}).scaled_to(_end_of(base))
        for key in without_annealing(settings.space):
            _check_key(base, settings, key)
    except (TypeError, ValueError) as error:
        raise ValueError(f"tuning: {error}") from None
    return _spec(settings, base.to_dict(), base.seed, n_trials, out, storage, study)


def tune_config(spec: Spec, out: Path, n_processes: int, on_progress: OnProgress) -> dict[str, Any]:
    verdict = run_study(partial(_train_config, spec.subject), spec, out, n_processes, on_progress)
    best = _config_at(spec.subject, verdict["winner"]["params"])
    write_text(out / "best.yaml", to_yaml(best.to_dict()))
    return verdict


def _spec(
    settings: TuningSettings,
    subject: dict[str, Any],
    seed: int,
    n_trials: int,
    out: Path,
    storage: str | None,
    study: str,
) -> Spec:
    n_trials = checks.integer("the number of trials", n_trials, 1, MAX_TRIALS)
    if settings.search == "grid" and n_trials != (n_points := grid_size(settings)) + 1:
        n_trials = min(n_trials, n_points + 1)
        warnings.warn(
            f"the grid has {n_points} points, and no annealing makes {n_points + 1} trials: "
            f"running {n_trials}",
            stacklevel=3,
        )
    url, seed = storage or sqlite_url(out / outputs.DATABASE), checks.integer("seed", seed)
    spec = Spec(url, study, settings, subject, seed, n_trials, command=uuid.uuid4().hex)
    outputs.check_folder(out, spec)
    if storage is None:
        out.mkdir(parents=True, exist_ok=True)
    return spec


def _call_user(train: Callable[..., Any], params: Params, seed: int) -> Any:
    return train(schedule_of(params) or Constant(1), seed, **without_annealing(params))


def _train_config(base: Mapping[str, Any], params: Params, seed: int) -> Curve:
    """Every trial gets the whole budget: a stopper could end it before its mask is open."""
    config = load_config(_config_at(base, params), {"seed": seed, "stopper": "none"})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as a mask that opens fast: a fair thing to try
        run = new_run(config, scored=False)
    while not run.stop_reason:
        run.step()
    return [[row["timesteps"], row["mean_return"]] for row in run.history]


def _config_at(base: Mapping[str, Any], params: Params) -> RunConfig:
    schedule = schedule_of(params)
    changes = without_annealing(params) | {"curriculum.schedule": schedule and schedule.to_dict()}
    return load_config(base, changes)


def _end_of(config: RunConfig) -> float:
    """What the clock reads at the start of the last episode that the final evaluation sees."""
    episode = config.clock("episodes").step_at(1)
    return config.clock().read(max(1, config.total_timesteps // episode) * episode)


def _check_key(base: RunConfig, settings: TuningSettings, key: str) -> None:
    if key in _NOT_TUNABLE or key.startswith(("curriculum.schedule", "tuning")):
        raise ValueError(f"{key} cannot be tuned: the schedule's keys are warmup, slope and kind")
    if (head := key.partition(".")[0]) not in RunConfig.model_fields:
        raise ValueError(
            checks.unknown(
                "key", head, [*settings.space.keys() - {key}, *RunConfig.model_fields, "kind"]
            )
        )
    values = settings.values(key)
    if isinstance(spec := settings.space[key], Range) and not spec.integer:
        values = [*values, spec.low + (spec.high - spec.low) / 2**0.5]
    for value in values:
        try:
            config = _config_at(base.to_dict(), settings.slowest() | {key: value})
        except ValueError as error:
            hint = " (add integer: true to its range)" if "integer" in str(error) else ""
            raise ValueError(f"with {key} = {value!r}: {error}{hint}") from None
        settings.scaled_to(_end_of(config))  # the key may shorten the run

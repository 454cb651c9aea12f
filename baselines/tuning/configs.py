"""Tunes the schedule of a run config."""

import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig, fingerprint
from baselines.configs.loading import load_config
from baselines.configs.upgrade import is_tuned_as_played
from baselines.runs.building import new_run
from baselines.runs.judging import final_episodes, planner_and_workers
from baselines.runs.run import Run
from baselines.storage.rules import record_rules
from baselines.tuning.curves import Curve
from baselines.tuning.outputs import check_folder, stored_identity
from baselines.tuning.params import (
    RAMP_KEYS,
    Params,
    as_given,
    params_of,
    schedule_of,
    without_annealing,
)
from baselines.tuning.planning import make_spec
from baselines.tuning.settings import Range, TuningSettings
from baselines.tuning.spec import Spec
from baselines.tuning.tuner import OnProgress, run_study
from curricula import checks
from econ_env.adapters import registry
from econ_env.evaluation.score import assess

_FEW_EPISODES = 20
_NOT_TUNABLE = ("seed", "curriculum", "curriculum.clock", "curriculum.budget", "format_version")


def plan_study(
    data: dict[str, Any], out: Path, n_trials: int, storage: str | None, study: str
) -> Spec:
    """Check a config with its `tuning` section, and every end of its space, before any training."""
    version = {k: v for k, v in stored_identity(out).items() if k == "format_version"}
    base = load_config(data, version)  # the same words mean what they meant when the study began
    if own := base.economy.tax_annealing_schedule:  # the same thing, where the tuner can vary it
        moved = {"curriculum.schedule": own.to_dict(), "curriculum.clock": "episodes"}
        base = load_config(base, moved | {"env.tax_annealing_schedule": None})
    try:
        settings = TuningSettings.parse(data.get("tuning") or {}).scaled_to(_end_of(base))
        for key in without_annealing(settings.space):
            _check_key(base, settings, key)
    except (TypeError, ValueError) as error:
        raise ValueError(f"tuning: {error}") from None
    n_episodes = (base.total_timesteps - base.planner_starts_at) // base.episode_steps
    if n_episodes < _FEW_EPISODES:
        warnings.warn(
            f"the budget gives each replica only {n_episodes} episodes, and the cap changes only "
            "between episodes, which is too coarse to tell many schedules apart: raise "
            "total_timesteps, or lower n_envs",
            stacklevel=2,
        )
    subject, own_params = base.to_dict(), params_of(base.curriculum.schedule)
    spec = make_spec(settings, subject, own_params, base.seed, n_trials, out, storage, study)
    rules = record_rules(base.episodes(range(1)))
    check_folder(out, spec := spec._replace(effect=partial(_effect, spec.subject), rules=rules))
    return spec


def tune_config(spec: Spec, out: Path, n_processes: int, on_progress: OnProgress) -> dict[str, Any]:
    def describe(params: Params) -> dict[str, Any]:
        return _config_at(spec.subject, params).to_dict()

    objective = partial(_train_config, spec.subject)
    return run_study(objective, describe, spec, out, n_processes, on_progress)


def _train_config(base: Mapping[str, Any], params: Params, seed: int) -> Curve:
    """Every trial gets the whole budget: a stopper could end it before its mask is open.

    Where workers adapt to the planner, or the economy has an audit, the curve ends with the
    return after those.
    """
    config = load_config(_config_at(base, params), {"seed": seed, "stopper": "none"})
    # Such as a mask that opens fast, or an economy that dies: a fair thing to try.
    with warnings.catch_warnings(action="ignore"):
        run = new_run(config, scored=False)
        while not run.stop_reason:
            run.step()
    curve = [[row["timesteps"], row["mean_return"]] for row in run.history]
    is_audited = registry.find(config.env_id).family.audit and not is_tuned_as_played(config)
    if config.adapt_steps or is_audited:
        curve[-1][1] = _final_return(run, config)
    return curve


def _final_return(run: Run, config: RunConfig) -> float:
    planner, workers = planner_and_workers(config, run.best.policies)
    episodes, cap = final_episodes(config, workers), run.trainer.tax_cap
    if is_tuned_as_played(config):
        return assess(planner, episodes._replace(adapt_rounds=1), cap, scored=False).mean_return
    result = assess(planner, episodes, cap, scored=False)
    return float((result.audit or result).returns.mean())


def _effect(base: Mapping[str, Any], params: Params) -> str:
    """Schedules train alike if they give each episode the same cap."""
    config = _config_at(base, params)
    if (curriculum := config.new_curriculum()).is_taught:
        return as_given(params)
    first, episode = config.planner_starts_at, config.episode_steps
    starts = range(first, config.total_timesteps + 1, episode)
    caps = [round(curriculum.share_at(step), 9) for step in starts[:: 1 + len(starts) // 10_000]]
    return fingerprint([caps, without_annealing(params)])


def _config_at(base: Mapping[str, Any], params: Params) -> RunConfig:
    schedule = schedule_of(params)
    changes = without_annealing(params) | {"curriculum.schedule": schedule and schedule.to_dict()}
    return load_config(base, changes)


def _end_of(config: RunConfig) -> float:
    """What the clock reads at the start of the last episode that the final evaluation sees."""
    episode = config.episode_steps
    return config.clock().read(max(1, config.total_timesteps // episode) * episode)


def _check_key(base: RunConfig, settings: TuningSettings, key: str) -> None:
    if key in _NOT_TUNABLE or key.startswith(("curriculum.schedule", "tuning")):
        raise ValueError(
            f"{key} cannot be tuned: the schedule's keys are warmup, slope, start, end and kind"
        )
    if (head := key.partition(".")[0]) not in RunConfig.model_fields:
        raise ValueError(
            checks.unknown(
                "key", head, [*settings.space.keys() - {key}, *RunConfig.model_fields, *RAMP_KEYS]
            )
        )
    values = settings.values(key)
    if isinstance(spec := settings.space[key], Range) and not spec.integer:
        values = [*values, spec.low + (spec.high - spec.low) / 2**0.5]
    ramp = {name: settings.values(name)[0] for name in ("warmup", "slope")}
    for value in values:
        try:
            config = _config_at(base.to_dict(), ramp | {key: value})
        except ValueError as error:
            hint = " (add integer: true to its range)" if "integer" in str(error) else ""
            raise ValueError(f"with {key} = {value!r}: {error}{hint}") from None
        settings.scaled_to(_end_of(config))  # the key may shorten the run

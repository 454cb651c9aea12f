"""When a schedule opens the mask, in episodes, steps and share of the budget."""

import math
from typing import Any, NamedTuple

import numpy as np

from baselines.configs.config import RunConfig
from curricula import Gate, Linear
from curricula.masks import is_open
from curricula.schedules import KnownSchedule


class Moment(NamedTuple):
    episodes: int  # finished, per replica
    steps: int  # summed over replicas
    progress: float


def moment(config: RunConfig, reading: float) -> Moment:
    """The first episode start at which the clock reads at least `reading`."""
    episodes = -(-config.clock().step_at(reading) // config.episode_steps)
    steps = episodes * config.episode_steps
    return Moment(episodes, steps, steps / config.first_budget)


def opens_at(config: RunConfig, share: float = 1.0) -> Moment | None:
    """When this share of the largest rate is first open, if ever."""
    reading = _schedule(config).reaches(share)
    return None if reading is None else moment(config, reading)


def rate_openings(config: RunConfig) -> list[dict[str, Any]]:
    """One row for each rate magnitude on the grid."""
    economy = config.economy
    magnitudes = _magnitudes(config).tolist()
    moments = [opens_at(config, rate / economy.largest_rate) for rate in magnitudes]
    return [
        {"rate": rate, **(at._asdict() if at else dict.fromkeys(Moment._fields))}
        for rate, at in zip(magnitudes, moments, strict=True)
    ]


def cap_over_time(config: RunConfig, n_points: int = 500) -> list[dict[str, float]]:
    """The cap at episode starts, until the budget has ended and the schedule has settled."""
    schedule, economy = _schedule(config), config.economy
    clock, episode = config.clock(), config.episode_steps
    end = 1.05 * max(config.total_timesteps, moment(config, schedule.settles_at).steps)
    starts = np.unique(np.linspace(0, math.ceil(end / episode), n_points).astype(int)) * episode
    caps = [schedule(clock.read(step)) * economy.largest_rate for step in starts.tolist()]
    grid = _magnitudes(config)
    return [
        {"steps": step, "cap": cap, "largest_open": grid[is_open(grid, cap)].max()}
        for step, cap in zip(starts.tolist(), caps, strict=True)
    ]


def announcement(config: RunConfig) -> tuple[str, str | None]:
    """When the mask will be fully open, and a warning if training never plays under it."""
    if config.planner_starts_at >= config.total_timesteps:
        return "Only the workers train, in a first phase that takes the whole budget.", None
    if config.schedule is None:
        start = config.planner_starts_at
        return f"No annealing: the tax mask is fully open from step {start:,}.", None
    if isinstance(gate := config.schedule, Gate):
        return (
            f"A gate opens the tax mask by {gate.step:.0%} at a time, while workers keep up.",
            None,
        )
    if (at := opens_at(config)) is None:
        top = _schedule(config).bounds[1]
        return "The tax mask will never be fully open.", f"the schedule only opens {top:.0%} of it"
    text = (
        f"The tax mask will be fully open at step {at.steps:,} "
        f"({at.progress:.0%} of the budget, after {at.episodes:,} episodes per replica)."
    )
    if at.steps < config.total_timesteps:
        return text, None
    share = config.new_curriculum().share_at(config.total_timesteps - 1)
    return text, (
        f"the budget ends at step {config.total_timesteps:,}, before the mask is fully open "
        f"(at about {min(share, 0.99):.0%}): raise total_timesteps, or open it sooner"
    )


def _magnitudes(config: RunConfig) -> Any:
    return np.unique(np.abs(np.hstack(config.economy.cap_grids)).round(12))


def _schedule(config: RunConfig) -> KnownSchedule:
    schedule = config.new_curriculum().schedule
    if not isinstance(schedule, KnownSchedule):
        raise ValueError(
            "a gate opens by what it sees, so it has no timetable: the report of `econ-env train` "
            "shows how it opened"
        )
    return schedule


def ramp_between(start: float, end: float) -> Linear:
    """The linear schedule that leaves 0 at `start` and reaches 1 at `end`."""
    if end <= start:
        raise ValueError(f"opening must end after it starts, got {start:g} to {end:g}")
    return Linear(float(f"{start:.12g}"), float(f"{1 / (end - start):.12g}"))

"""`econ-env schedule`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from baselines.cli import terminal
from baselines.cli.terminal import Overrides, say
from baselines.configs import timetable
from baselines.configs.config import RunConfig
from baselines.configs.loading import load_config, parse_overrides, to_yaml
from baselines.reports.page import save_picture
from baselines.reports.schedule_panel import schedule_panel
from baselines.reports.tables import Number, Table
from curricula import Linear
from curricula.masks import is_open
from econ_env import Instrument
from econ_env.base.config import BracketConfig
from econ_env.core.numbers import written_out

_WHEN = "such as 10%, '5000 steps' or '200 episodes'; a bare number is on the clock."


def schedule(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[PRESET_OR_YAML]", help="By default: one env, on its own clock."),
    ] = None,
    warmup: Annotated[float | None, typer.Option(help="When opening starts, on the clock.")] = None,
    slope: Annotated[float | None, typer.Option(help="The share opened per clock unit.")] = None,
    start: Annotated[str | None, typer.Option(help=f"When opening should start, {_WHEN}")] = None,
    end: Annotated[str | None, typer.Option(help=f"When opening should end, {_WHEN}")] = None,
    clock: Annotated[str | None, typer.Option(help="episodes, steps or progress.")] = None,
    n_envs: Annotated[int | None, typer.Option(help="The number of envs.")] = None,
    total_timesteps: Annotated[int | None, typer.Option(help="The budget in steps.")] = None,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(help="Save the plot: .png, .pdf or .svg.")] = None,
    table_file: terminal.TableFile = None,
) -> None:
    """Show when each rate opens, or find the warmup and slope for a start and an end."""
    flags = {"curriculum.clock": clock, "n_envs": n_envs, "total_timesteps": total_timesteps}
    changes = parse_overrides(overrides or []) | {k: v for k, v in flags.items() if v is not None}
    config = load_config(source or {"n_envs": 1}, changes)
    given = [value is not None for value in (warmup, slope, start, end)]
    if warmup is not None and slope is not None and sum(given) == 2:
        config = _with_ramp(config, Linear(warmup, slope))
    elif start is not None and end is not None and sum(given) == 2:
        ramp = timetable.ramp_between(_reading(start, config), _reading(end, config))
        config = _with_ramp(config, ramp)
    elif any(given) or (source is None and config.schedule is None):
        raise ValueError("give a config, or --warmup with --slope, or --start with --end")
    if out:
        episode = config.clock("episodes").step_at(1)
        label = "rate" if isinstance(config.economy, BracketConfig) else "share of each instrument"
        rows = timetable.cap_over_time(config)
        save_picture(out, [schedule_panel(rows, config.total_timesteps, episode, label)])
    _describe(config, table_file)
    say(f"Plot: {out}" if out else "Add --out schedule.png for a plot.")


def _with_ramp(config: RunConfig, ramp: Linear) -> RunConfig:
    changes = {"curriculum.schedule": ramp.to_dict(), "env.tax_annealing_schedule": None}
    return load_config(config, changes | {"curriculum.clock": config.clock().unit})


def _reading(text: str, config: RunConfig) -> float:
    """A moment in any unit, as a reading of the config's clock."""
    match = re.fullmatch(
        r"\s*([-+]?[\d_.]+(?:e[-+]?\d+)?)\s*(%|steps?|episodes?|)\s*", text.lower()
    )
    if not match:
        raise ValueError(f"--start and --end take a number {_WHEN} Got {text!r}")
    value, unit = float(match[1]), match[2].rstrip("s")
    per_unit = {
        "%": config.first_budget / 100,
        "step": 1,
        "episode": config.clock("episodes").step_at(1),
    }
    return value * per_unit[unit] / config.clock().step_at(1) if unit else value


def _describe(config: RunConfig, table_file: Path | None) -> None:
    economy, openings = config.economy, timetable.rate_openings(config)
    # The cap is a rate under brackets. Elsewhere it is a share of each instrument's range.
    own = [] if isinstance(economy, BracketConfig) else economy.instruments
    header = [each.label or each.name for each in own] or ["rate"]
    rows = [[*_opened(entry["rate"], own), *_when(entry)] for entry in openings]
    caption = (
        f"When each rate opens, with {config.n_envs:,} replica{'s' * (config.n_envs > 1)} and a "
        f"budget of {config.total_timesteps:,} steps. The cap changes only between episodes."
    )
    terminal.show(
        Table([*header, "episodes", "steps", "budget", "open"], rows, caption=caption),
        save_as=table_file,
    )
    text, warning = timetable.announcement(config)
    say(text)
    if warning:
        terminal.complain("warning", warning)
    if isinstance(ramp := config.schedule, Linear) and (ramp.start, ramp.end) == (0, 1):
        per_episode = config.clock("episodes").step_at(1) / config.clock().step_at(1)
        own = f"({ramp.warmup / per_episode:.10g}, {ramp.slope * per_episode:.10g})"
        curriculum = {"clock": config.clock().unit, "schedule": ramp.to_dict()}
        say(f"\nIn a config:\n{to_yaml({'curriculum': curriculum})}")
        say(f"As the env's own keyword:\ntax_annealing_schedule={own}\n")


def _opened(cap: float, instruments: Sequence[Instrument]) -> list[str]:
    """How far from 0 each instrument may go under this cap, in its own units."""
    sizes = [(np.abs(each.grid), each.magnitude) for each in instruments]
    reach = [grid[is_open(grid / magnitude, cap)].max() for grid, magnitude in sizes]
    return [written_out(each) for each in reach or [cap]]


def _when(entry: dict[str, Any]) -> list[str]:
    if entry["steps"] is None:
        return ["never", "-", "-", "." * 30]
    bar = ("." * round(30 * min(entry["progress"], 1))).ljust(30, "#")
    counts = (
        *(Number(entry[k], digits=0) for k in ("episodes", "steps")),
        f"{entry['progress']:.1%}",
    )
    return [*counts, bar]

"""`econ-env evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from baselines.cli import terminal
from baselines.cli.terminal import AsJson, Overrides
from baselines.configs.config import RunConfig
from baselines.configs.loading import PRESETS, load_config, parse_overrides
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.groups import mean_comparison
from baselines.reports.run_report import page_at, write_comparison
from baselines.runs.comparison import Ladder
from baselines.runs.judging import (
    final_episodes,
    name_of,
    stored_planner_and_workers,
    untrained_planner,
)
from baselines.runs.resuming import load_run
from baselines.storage.folder import RunFolder
from econ_env.planners import Policy


def evaluate(
    source: Annotated[
        str,
        typer.Argument(
            metavar="DIR_OR_CONFIG", help="A run folder, one of seeds, a YAML file or a preset."
        ),
    ],
    rates: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]RATES",
            help="Your own rates, one per bracket or one for all: 0.1,0.2,... or 'Flat tax=30%'.",
        ),
    ] = None,
    overrides: Overrides = None,
    episodes: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The first episode's; by default, as published.")
    ] = None,
    uncapped: Annotated[
        bool, typer.Option("--open", help="Open the mask fully, whatever cap the run ended with.")
    ] = False,
    as_json: AsJson = False,
    out: Annotated[
        Path | None,
        typer.Option(help="Write a report too, with tables for a paper: a folder or .html file."),
    ] = None,
) -> None:
    """Print the ladder of baseline planners, beside a run's best planner or your own rates."""
    changes, runs = parse_overrides(overrides or []), _runs_in(source)
    choice = _Choice(_by_name(rates or []), episodes, seed, uncapped)
    page = out and page_at(out)
    configs = [load_run(run, changes) for run in runs] or [load_config(source, changes)]
    comparisons = [
        _of_run(RunFolder(run), each, choice) for run, each in zip(runs, configs, strict=False)
    ]
    comparisons = comparisons or [_judge(configs[0], {}, None, None, choice)]
    comparison = comparisons[0]
    if len(comparisons) > 1:
        comparison = mean_comparison(comparisons) | {"seeds": comparisons}
    if unfinished := [text for run in runs if (text := RunFolder(run).why_unfinished())]:
        comparison = comparison | {"unfinished": unfinished}
    if as_json:
        print(json.dumps(comparison, indent=1))
    else:
        terminal.show(*comparison_tables(comparison))
    if page:
        page = write_comparison(comparison, configs[0].env_id, page)
        if not as_json:
            terminal.say(f"Report: {page}")


class _Choice(NamedTuple):
    rates: dict[str, str]  # as typed, by name
    n_episodes: int | None
    seed: int | None
    uncapped: bool


def _by_name(typed: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for i, text in enumerate(typed, start=1):
        name, _, rates = text.rpartition("=" if "=" in text else ":")
        name = name.strip() or "Your rates" + f" {i}" * (i > 1)
        if name in named:
            raise ValueError(f"two --rates are named {name!r}: give each a name of its own")
        named[name] = rates
    return named


def _runs_in(source: str) -> list[Path]:
    """The folder itself if it is a run's, or else the runs of its seeds."""
    if source in PRESETS and not RunFolder(source).holds_run:
        return []
    if RunFolder(source).holds_run or RunFolder(source).summary.is_file():
        return [Path(source)]
    if RunFolder(source).policy_file("planner").is_file():
        RunFolder(source).read_summary()  # which says that it is missing
    runs = sorted(file.parent for file in Path(source).glob("seed-*/summary.json"))
    if len({RunFolder(run).comparable_summary()["setup"] for run in runs}) > 1:
        raise ValueError(f"the runs in {source} differ in more than their seed: give one of them")
    return runs


def _of_run(folder: RunFolder, config: RunConfig, choice: _Choice) -> dict[str, Any]:
    cap, largest = folder.read_summary()["tax_cap"], config.economy.largest_rate
    planner, workers = stored_planner_and_workers(config, folder)
    if choice.uncapped and cap < largest:
        terminal.complain("warning", f"the planner has never played rates beyond {cap:.0%}")
    cap = largest if choice.uncapped else min(cap, largest)
    untrained = untrained_planner(config, folder)
    return _judge(config, {name_of(config): planner}, workers, cap, choice, untrained)


def _judge(
    config: RunConfig,
    planners: dict[str, Any],
    workers: Policy | None,
    cap: float | None,
    choice: _Choice,
    untrained: dict[str, Policy] | None = None,
) -> dict[str, Any]:
    typed = {name: parse_rates(text, config) for name, text in choice.rates.items()}
    if taken := typed.keys() & planners.keys():
        raise ValueError(f"{taken.pop()!r} is the run's own planner: give --rates another name")
    if config.workforce.in_env and workers is None and config.env.get("workers") is None:
        raise ValueError(
            "these workers start out knowing nothing: give a run folder, or trained ones with "
            "--set env.workers=DIR"
        )
    episodes = final_episodes(config, workers, choice.n_episodes, choice.seed)
    return Ladder.of(episodes, more=untrained).compare(planners | typed, cap)


def parse_rates(text: str, config: RunConfig) -> list[float]:
    """One for each instrument, or one for all."""
    rates = terminal.parse_numbers("--rates", text)
    economy = config.economy
    return economy.check_rates(rates * economy.n_instruments if len(rates) == 1 else rates).tolist()

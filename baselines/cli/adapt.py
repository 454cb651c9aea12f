"""`econ-env adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.cli.terminal import Processes, Run, parse_numbers, say
from baselines.configs.config import RunConfig
from baselines.experiments import adaptation, ranking
from baselines.experiments.stored import load_run
from baselines.reports.adaptation_report import write_adaptation_report
from baselines.runs.files import write_json
from baselines.runs.folder import RunFolder
from econ_env.adapters import registry
from econ_env.workers.policies import TRAINED


def adapt(
    run: Run,
    n_steps: Annotated[
        int, typer.Option("--steps", min=1, help="Of training against each planner, in a round.")
    ] = 38_400,
    max_rounds: Annotated[
        int, typer.Option("--rounds", min=1, max=100, help="At most, until all returns are flat.")
    ] = 3,
    n_episodes: Annotated[
        int, typer.Option("--episodes", min=2, max=100_000, help="Fresh ones, for each score.")
    ] = 200,
    flat: Annotated[str, typer.Option(help="The flat rates to search.")] = ",".join(
        map(str, ranking.FLAT_RATES)
    ),
    elasticities: Annotated[str, typer.Option(help="Those to search for Saez.")] = ",".join(
        map(str, ranking.ELASTICITIES)
    ),
    workers: Annotated[
        str | None,
        typer.Option(help="Where all start; by default the run's own workers, or else trained."),
    ] = None,
    processes: Processes = None,
) -> None:
    """Score a run's planner and the baselines in the world, after workers adapt to each."""
    folder = RunFolder(run)
    folder.read_summary()  # so that no lock is left in a folder that holds no run
    searched = parse_numbers("--flat", flat), parse_numbers("--elasticities", elasticities)
    with folder.locked():  # training would change the planner, and another adapt the records
        contenders, config = _contenders(folder, *searched)
        first = folder.policy_file("workers" if config.has_learning_id else "first-workers")
        start = workers or (first if first.exists() else TRAINED)
        terms = adaptation.Terms(config, start, n_steps, max_rounds, n_episodes)
        terminal.note_if_unfinished(folder)
        _adapt(run, contenders, terms, processes)


def _contenders(
    folder: RunFolder, flat_rates: list[float], elasticities: list[float]
) -> tuple[list[adaptation.Contender], RunConfig]:
    ours, config = ranking.planner_of(folder), load_run(folder.path)
    if config.has_exact_workers or registry.find(config.env_id).family.game is None:
        raise ValueError("these workers have adapted already: `econ-env evaluate` scores this run")
    if not Path(ours.play).exists():
        raise ValueError(f"{folder.path} holds no learned planner: give a run that trained one")
    return [ours, *ranking.baselines(config, flat_rates, elasticities)], config


def _adapt(
    run: Path,
    contenders: list[adaptation.Contender],
    terms: adaptation.Terms,
    processes: int | None,
) -> None:
    ours, config, out = contenders[0], terms.config, run / "adaptation"
    with terminal.progress_bar() as bar:
        task = bar.add_task(f"{len(contenders)} planners", total=len(contenders) * terms.n_steps)
        try:
            results = adaptation.adapt(
                contenders,
                terms,
                out / "checkpoints",
                processes,
                lambda done, total: bar.update(task, completed=done, total=total),
            )
        except KeyboardInterrupt:
            say("Run the same command to continue.")
            raise typer.Exit(130) from None
    ranked = ranking.ranked(results, str(config.economy.welfare))
    write_json(out / "adaptation.json", ranked)
    section = write_adaptation_report(ranked, out, f"{run.resolve().name}, after adaptation")
    terminal.show(section.tables[0])
    if ours.tax_cap is not None and ours.tax_cap < config.economy.largest_rate:
        say(f"The run's planner keeps the cap of {ours.tax_cap:.0%} that its training ended with.")
    say("\n".join([*section.verdicts, f"Report: {out / 'report.html'}"]))

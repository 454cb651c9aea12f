"""`econ-env adapt`."""

from typing import Annotated

import typer

from baselines.cli import terminal
from baselines.cli.terminal import Processes, Run, parse_numbers, say
from baselines.reports.adaptation_report import write_adaptation_report
from baselines.runs import adapting
from baselines.runs.resuming import load_run
from baselines.storage.files import as_json
from baselines.storage.folder import RunFolder
from baselines.storage.planner import load_planner
from baselines.storage.sparing import write_result
from econ_env.adapters import registry
from econ_env.workers.policies import load_workers


def adapt(
    run: Run,
    n_steps: Annotated[
        int, typer.Option("--steps", min=1, help="Of training against each planner, in a round.")
    ] = 38_400,
    max_rounds: Annotated[
        int, typer.Option("--rounds", min=1, max=100, help="At most, until the workers settle.")
    ] = 3,
    n_episodes: Annotated[
        int, typer.Option("--episodes", min=2, max=100_000, help="Fresh ones, for each score.")
    ] = 200,
    flat: Annotated[str, typer.Option(help="The flat rates to compare with.")] = ",".join(
        map(str, adapting.FLAT_RATES)
    ),
    elasticities: Annotated[str, typer.Option(help="Those for Saez's formula.")] = ",".join(
        map(str, adapting.ELASTICITIES)
    ),
    workers: Annotated[
        str | None,
        typer.Option(help="Where all start; by default the run's own workers, or else trained."),
    ] = None,
    processes: Processes = None,
) -> None:
    """Score a run's planner and the baselines in the world, after workers adapt to each."""
    folder, out = RunFolder(run), run / "adaptation"
    folder.read_summary()  # so that no lock is left in a folder that holds no run
    listed = parse_numbers("--flat", flat), parse_numbers("--elasticities", elasticities)
    with folder.locked():  # training would change the planner, and another adapt the records
        config = load_run(run)
        if config.workforce.can_be_exact or registry.find(config.env_id).family.game is None:
            raise ValueError("these workers have adapted already: use `econ-env evaluate`")
        if not folder.policy_file("planner").exists():
            raise ValueError(f"{run} holds no learned planner: give a run that trained one")
        start = load_workers(workers) if workers else adapting.starting_workers(folder, config)
        episodes = adapting.episodes_for(config, start, n_episodes, n_steps, max_rounds)
        planners = load_planner(run), adapting.rivals(config, *listed)
        terminal.note_if_unfinished(folder)
        with terminal.progress_bar() as bar, terminal.resumable("Each round is saved."):
            task = bar.add_task(f"{len(planners[1]) + 1} planners")
            comparison = adapting.adapt(
                *planners,
                episodes,
                out / "checkpoints",
                processes,
                lambda done, total: bar.update(task, completed=done, total=total),
            )
        write_result(out / "adaptation.json", as_json(comparison))
        section = write_adaptation_report(
            comparison, out, f"{run.resolve().name}, after adaptation"
        )
    terminal.show(section.tables[0])
    say("\n".join([*section.verdicts, f"Report: {out / 'report.html'}"]))

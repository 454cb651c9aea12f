"""`econ-env replay`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli.terminal import Run, note_if_unfinished, say
from baselines.reports.animation import write_gif
from baselines.runs.judging import stored_planner_and_workers
from baselines.runs.resuming import load_run
from baselines.storage.files import as_csv
from baselines.storage.folder import RunFolder
from baselines.storage.sparing import save_sparing, write_result
from econ_env import record_episode


def replay(
    folder: Run,
    out: Annotated[Path | None, typer.Option(help="The GIF; by default, DIR/replay.gif.")] = None,
    log: Annotated[Path | None, typer.Option(help="The full log; by default, beside it.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The episode's.")] = 0,
    n_frames: Annotated[int, typer.Option("--frames", min=1, max=1000, help="At most.")] = 50,
) -> None:
    """Play the best planner for one episode, and save it as a GIF and as a tidy table."""
    gif = out or folder / "replay.gif"
    table = log or gif.with_suffix(".csv")
    if gif.suffix.lower() != ".gif" or table.suffix.lower() != ".csv":
        raise ValueError(f"--out must end in .gif and --log in .csv, got {gif} and {table}")
    cap, config = RunFolder(folder).read_summary()["tax_cap"], load_run(folder)
    planner, workers = stored_planner_and_workers(config, RunFolder(folder))
    note_if_unfinished(RunFolder(folder))
    keywords = config.episodes(range(1), workers).env_kwargs
    episode = record_episode(planner, config.env_id, keywords, seed, n_frames=n_frames, tax_cap=cap)
    columns = {name: values.tolist() for name, values in episode.table().items()}
    rows = zip(*columns.values(), strict=True)
    text = as_csv([dict(zip(columns, row, strict=True)) for row in rows])
    if out or log:
        data = text.encode()
        header = data.splitlines()[:1]  # what --log did not name is replaced only if it is a log
        table = save_sparing(table, data, lambda old: bool(log) or old.splitlines()[:1] == header)
    else:
        table = write_result(table, text)
    write_gif(gif, episode.frames())
    say(f"Replay: {gif}\nLog: {table}")

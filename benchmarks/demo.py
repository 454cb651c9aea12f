"""The cold start: stock PPO with the mask open and annealed, over workers who know nothing."""

import argparse
import multiprocessing
import secrets
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import econ_env
from baselines.cli import terminal
from baselines.jobs import raise_failures, run_jobs
from baselines.reports.animation import write_gif
from baselines.reports.page import save_picture
from baselines.reports.tables import Table
from benchmarks.annealing.design import ANNEALED, N_STEPS, NO_TAX, OPEN, Part
from benchmarks.annealing.report import curve_panels
from benchmarks.annealing.trials import N_ENVS, AnnealingTrial, train_and_score
from benchmarks.results import Result

_EPISODE_STEPS = 10 * N_ENVS
_MAP = np.s_[30:, :326]  # its place in a frame of the world
_TITLE_HEIGHT = 34


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/cold-start"))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="else a new one")
    parser.add_argument("--steps", type=int, default=N_STEPS)
    parser.add_argument("--frames", type=int, default=50)
    options = parser.parse_args()
    arms = Part("cold", "ppo", options.steps).arms()
    trials = {name: arms[name]._replace(seed=options.seed) for name in (OPEN, ANNEALED, NO_TAX)}
    terminal.say(f"Three economies learn from nothing, with seed {options.seed}.")
    results, films = _train_all(trials, options.frames)
    terminal.show(_table(results))
    if results[NO_TAX]["died"]:
        terminal.say("On this seed the workers gave up even with no tax, which no mask can mend.")
    curves, animation = options.out / "curves.png", options.out / "worlds.gif"
    save_picture(curves, curve_panels({k: [v] for k, v in results.items()}, options.steps))
    write_gif(animation, list(np.concatenate([films[OPEN], films[ANNEALED]], axis=2)))
    terminal.say(f"Curves: {curves}\nAnimation: {animation}")


def _train_all(
    trials: Mapping[str, AnnealingTrial], n_frames: int
) -> tuple[dict[str, Result], dict]:
    """Each arm's figures and frames. All train at once, with a progress bar each."""
    with multiprocessing.get_context("spawn").Manager() as shared, terminal.progress_bar() as bar:
        counts = shared.dict(dict.fromkeys(trials, 0))
        tasks = {k: bar.add_task(k, total=v.n_steps // _EPISODE_STEPS) for k, v in trials.items()}

        def show_progress() -> None:
            for name, task in tasks.items():
                bar.update(task, completed=counts[name])

        jobs = [partial(_train, name, trial, n_frames, counts) for name, trial in trials.items()]
        raise_failures(list(trials), results := run_jobs(jobs, len(jobs), show_progress))
    figures, frames = (dict(zip(trials, each, strict=True)) for each in zip(*results, strict=True))
    return figures, frames


def _train(name: str, trial: AnnealingTrial, n_frames: int, counts: Any) -> tuple[Result, list]:
    def count_episode() -> None:
        counts[name] += 1

    planner, result, figures = train_and_score(trial, count_episode)
    return figures, [] if name == NO_TAX else _film(name, planner, trial, result, n_frames)


def _film(name: str, planner: Any, trial: AnnealingTrial, result: Any, n_frames: int) -> list[Any]:
    """One episode's maps, each under a title that counts the houses."""
    workers = {"workers": result.workers}
    episode = econ_env.record_episode(planner, trial.env_id, workers, n_frames=n_frames)
    log, frames, font = episode.table(), [], ImageFont.load_default(19)
    for i, frame in enumerate(episode.frames(), start=1):
        n_houses = log["built"][: len(log["built"]) * i // n_frames].sum()
        margins = (_TITLE_HEIGHT, 0), (0, 0), (0, 0)
        image = Image.fromarray(np.pad(frame[_MAP], margins, constant_values=255))
        title, middle = f"{name.capitalize()}: {n_houses:.0f} houses", (image.width / 2, 18)
        ImageDraw.Draw(image).text(middle, title, "black", font, anchor="mm")
        frames.append(np.asarray(image))
    return frames


def _table(results: Mapping[str, Result]) -> Table:
    formats = {
        "welfare": ".1f",
        "audited_welfare": ".1f",
        "productivity": ",.0f",
        "mean_rate": ".0%",
    }
    rows = [
        [
            name,
            *(format(each[k], v) for k, v in formats.items()),
            "died" if each["died"] else "lives",
        ]
        for name, each in results.items()
    ]
    caption = "Each is scored after the workers have adapted to it. Higher welfare is better."
    return Table(
        ["planner", "welfare", "audited", "output", "mean rate", "economy"], rows, 0, caption
    )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None

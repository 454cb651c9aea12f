"""The cold start: stock PPO with the mask open and annealed, over workers who know nothing."""

import argparse
import multiprocessing
import secrets
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from stable_baselines3 import PPO

import econ_env
from baselines import TASKS
from baselines.cli import terminal
from baselines.jobs import raise_failures, run_jobs
from baselines.reports import drawing
from baselines.reports.animation import write_gif
from baselines.reports.page import Panel, save_picture
from baselines.reports.suite_report import mean_curve
from baselines.reports.tables import Table
from baselines.suite.attempt import attempt
from curricula import Constant

OPEN, ANNEALED, NO_TAX = "mask open", "annealed", "no tax"
TASK, N_ENVS = TASKS["cold-start"], 32
MAP = np.s_[30:, :326]  # its place in a frame of the world
TITLE_HEIGHT = 34
CURVES = {"productivity": "Output", "return": "Gain in welfare", "tax_cap": "Tax cap"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/cold-start"))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="else a new one")
    parser.add_argument("--steps", type=int, default=TASK.budget)
    parser.add_argument("--frames", type=int, default=50)
    options = parser.parse_args()
    terminal.say(f"Three economies learn from nothing, with seed {options.seed}.")
    task = replace(TASK, budget=options.steps, adapt_steps=options.steps // 10)
    results, films = train_all(task, options.seed, options.frames)
    terminal.show(table(results))
    if results[NO_TAX]["died"]:
        terminal.say("On this seed the workers gave up even with no tax, which no mask can mend.")
    curves, animation = options.out / "curves.png", options.out / "worlds.gif"
    save_picture(curves, [panel(results, name) for name in CURVES])
    write_gif(animation, list(np.concatenate([films[OPEN], films[ANNEALED]], axis=2)))
    terminal.say(f"Curves: {curves}\nAnimation: {animation}")


def train_all(task, seed, n_frames):
    """Each arm's figures and frames. All train at once, with a progress bar each."""
    scale = task.budget / TASK.budget
    schedules = {OPEN: None, ANNEALED: (30 * scale, 0.01 / scale), NO_TAX: Constant(0)}
    with multiprocessing.get_context("spawn").Manager() as shared, terminal.progress_bar() as bar:
        steps = shared.dict(dict.fromkeys(schedules, 0))
        bars = {arm: bar.add_task(arm, total=task.budget) for arm in schedules}

        def show_progress():
            for arm, each in bars.items():
                bar.update(each, completed=steps[arm])

        jobs = [partial(run_arm, *arm, task, seed, n_frames, steps) for arm in schedules.items()]
        raise_failures(list(schedules), results := run_jobs(jobs, len(jobs), show_progress))
    return (dict(zip(schedules, each, strict=True)) for each in zip(*results, strict=True))


def run_arm(arm, schedule, task, seed, n_frames, steps):
    def train(task, seed):
        envs = task.make_envs(N_ENVS, seed, tax_annealing_schedule=schedule)
        settings = {"n_steps": 10, "batch_size": 320, "gamma": 0.9, "learning_rate": 5e-4}
        model = PPO("MlpPolicy", envs, seed=seed, device="cpu", **settings)
        return model.learn(task.budget, lambda *_: steps.update({arm: envs.n_steps}) or True)

    with warnings.catch_warnings(action="ignore"):  # a dead economy is a result here
        figures, model, result = attempt(train, task, seed)
    return figures, [] if arm == NO_TAX else film(arm, model, result.workers, n_frames)


def film(arm, model, workers, n_frames):
    """One episode's maps, each under a title that counts the houses."""
    episode = econ_env.record_episode(model, TASK.env_id, {"workers": workers}, n_frames=n_frames)
    log, frames, font = episode.table(), [], ImageFont.load_default(19)
    for i, frame in enumerate(episode.frames(), start=1):
        n_houses = log["built"][: len(log["built"]) * i // n_frames].sum()
        margins = (TITLE_HEIGHT, 0), (0, 0), (0, 0)
        image = Image.fromarray(np.pad(frame[MAP], margins, constant_values=255))
        title, middle = f"{arm.capitalize()}: {n_houses:.0f} houses", (image.width / 2, 18)
        ImageDraw.Draw(image).text(middle, title, "black", font, anchor="mm")
        frames.append(np.asarray(image))
    return frames


def table(results):
    formats = {"welfare": ".1f", "value": ".1f", "productivity": ",.0f", "mean_rate": ".0%"}
    rows = [
        [arm, *(format(row[k], v) for k, v in formats.items()), "died" if row["died"] else "lives"]
        for arm, row in results.items()
    ]
    header = ["planner", "welfare", "audited", "output", "mean rate", "economy"]
    caption = "Each is scored after the workers have adapted to it. Higher welfare is better."
    return Table(header, rows, 0, caption)


def panel(results, name):
    def draw(figure, rows):
        lines = drawing.curves(axes := figure.subplots(), drawing.by_series(rows))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -10))  # new workers start far below
        drawing.steps_axis(axes)
        drawing.legend(figure, lines)

    rows = [{"series": arm, **p} for arm, row in results.items() for p in mean_curve([row], name)]
    return Panel(name, CURVES[name], "", rows, draw)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None

"""The cold start: how soon workers who know nothing get to work, with the mask open and annealed.

Stock PPO sets the taxes. Every arm of a seed meets the same worlds and the same new workers.
"""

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
from stable_baselines3.common.callbacks import BaseCallback

import econ_env
from baselines import TASKS
from baselines.cli import terminal
from baselines.jobs import raise_failures, run_jobs
from baselines.reports import drawing
from baselines.reports.animation import write_gif
from baselines.reports.page import Panel, save_picture
from baselines.reports.suite_panels import mean_curve
from baselines.reports.tables import Table
from baselines.suite.attempt import attempt
from econ_env.planners import FreeMarket

OPEN, ANNEALED, NO_TAX = "mask open", "annealed", "no tax"
TASK, N_ENVS = TASKS["cold-start"], 32
WORKING_SHARE = 0.5  # of what scripted workers produce with no tax
MAP = np.s_[30:, :326]  # its place in a frame of the world
TITLE_HEIGHT = 56
CURVES = {"productivity": "Output", "return": "Gain in welfare", "tax_cap": "Tax cap"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/cold-start"))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="else a new one")
    parser.add_argument("--steps", type=int, default=TASK.budget)
    parser.add_argument("--frames", type=int, default=25)
    options = parser.parse_args()
    terminal.say(f"Three economies learn from nothing, with seed {options.seed}.")
    task = replace(TASK, budget=options.steps, adapt_steps=options.steps // 10)
    results = train_all(task, options.seed, options.frames)
    terminal.show(table(results))
    curves, animation = options.out / "curves.png", options.out / "worlds.gif"
    save_picture(curves, [panel(results, name) for name in CURVES])
    films = [results[arm]["frames"] for arm in (OPEN, ANNEALED)]
    write_gif(animation, list(np.concatenate(films, axis=2)))
    terminal.say(f"Curves: {curves}\nAnimation: {animation}")


def train_all(task, seed, n_frames):
    """Each arm's figures. All train at once, with a progress bar each."""
    arms = (OPEN, ANNEALED, NO_TAX)
    with multiprocessing.get_context("spawn").Manager() as shared, terminal.progress_bar() as bar:
        steps = shared.dict(dict.fromkeys(arms, 0))
        bars = {arm: bar.add_task(arm, total=task.budget) for arm in arms}

        def show_progress():
            for arm, each in bars.items():
                bar.update(each, completed=steps[arm])

        jobs = [partial(run_arm, arm, task, seed, n_frames, steps) for arm in arms]
        results = run_jobs(jobs, len(jobs), show_progress)
        raise_failures(list(arms), results)
    return dict(zip(arms, results, strict=True))


def run_arm(arm, task, seed, n_frames, steps):
    """Train and score one arm. `steps` is told how far it has come."""
    scale = task.budget / TASK.budget
    schedule = {OPEN: None, ANNEALED: (30 * scale, 0.01 / scale), NO_TAX: 0}[arm]
    watcher = Watcher(arm, task, n_frames, steps)

    def train(task, seed):
        envs = task.make_envs(N_ENVS, seed, tax_annealing_schedule=schedule)
        settings = {"n_steps": 10, "batch_size": 320, "gamma": 0.9, "learning_rate": 5e-4}
        model = PPO("MlpPolicy", envs, seed=seed, device="cpu", **settings)
        model.learn(task.budget, watcher)
        return FreeMarket() if arm == NO_TAX else model

    with warnings.catch_warnings(action="ignore"):  # a dead economy is a result here
        figures = attempt(train, task, seed).figures
    return figures | {"works_at": watcher.works_at, "frames": watcher.frames}


class Watcher(BaseCallback):
    """Notes the step at which the economy first works, and films one world as training goes on."""

    def __init__(self, arm, task, n_frames, steps):
        super().__init__()
        self.arm, self.steps, self.works_at, self.frames = arm, steps, None, []
        scripted = econ_env.evaluate(FreeMarket(), "GatherTradeBuild-v0", n_episodes=32)
        self.working_output = WORKING_SHARE * scripted.productivity
        self.n_periods = task.episodes().config.n_periods
        n_episodes = task.budget // (N_ENVS * self.n_periods)
        moments = np.linspace(0, 1, n_frames + 1)[1:] ** 1.5  # more of them early on
        self.filmed = set(np.ceil(moments * n_episodes).tolist())

    def _on_step(self):
        self.steps[self.arm] = self.num_timesteps
        episode, period = divmod(self.n_calls - 1, self.n_periods)
        if period == self.n_periods - 2 and episode + 1 in self.filmed:  # the next step resets it
            self.map = self.training_env.batch.render(0, "rgb_array")[MAP]
        if period == self.n_periods - 1:
            infos = self.locals["infos"]
            output = np.mean([info["productivity"] for info in infos])
            if self.works_at is None and output >= self.working_output:
                self.works_at = self.num_timesteps
            if episode + 1 in self.filmed:
                self.frames.append(self._titled(output, infos[0]["tax_cap"]))
        return True

    def _titled(self, output, cap):
        margins = (TITLE_HEIGHT, 0), (0, 0), (0, 0)
        image = Image.fromarray(np.pad(self.map, margins, constant_values=255))
        title = f"{self.arm.capitalize()}: output {output:,.0f}"
        subtitle = f"step {self.num_timesteps:,} of training, cap {cap:.0%}"
        for text, y, size in ((title, 17, 19), (subtitle, 41, 15)):
            font = ImageFont.load_default(size)
            ImageDraw.Draw(image).text((image.width / 2, y), text, "black", font, anchor="mm")
        return np.asarray(image)


def table(results):
    formats = {"welfare": ".1f", "value": ".1f", "productivity": ",.0f", "mean_rate": ".0%"}
    rows = [
        [
            arm,
            f"{row['works_at']:,} steps" if row["works_at"] else "never",
            *(format(row[name], spec) for name, spec in formats.items()),
            "died" if row["died"] else "lives",
        ]
        for arm, row in results.items()
    ]
    header = ["planner", "works after", "welfare", "audited", "output", "mean rate", "economy"]
    caption = (
        "An economy works once it makes half of what scripted workers do with no tax. The other "
        "columns are measured at the end, after the workers have adapted. Higher welfare is better."
    )
    return Table(header, rows, 0, caption)


def panel(results, name):
    def draw(figure, rows):
        axes = figure.subplots()
        lines = drawing.curves(axes, drawing.by_series(rows))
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

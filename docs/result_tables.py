"""The manual's tables of the tasks and of the stored results, each as its header and rows."""

from functools import cache
from pathlib import Path

import numpy as np

from baselines import TASKS
from baselines.reports.groups import split_by
from baselines.reports.suite_report import suite_section
from baselines.reports.tables import Number
from baselines.suite.entrants import BASELINES
from baselines.suite.running import ORDER, REFERENCE
from baselines.suite.store import SuiteFolder
from econ_env.evaluation.intervals import mean_interval

STUDIES = SuiteFolder(Path(__file__).parents[1] / "benchmarks" / "published")
_ARMS = {"open": "open", "ppo": "annealed", "gated": "gated", "untaxed-start": "open, from no tax"}


@cache
def scores():
    table = suite_section(REFERENCE.read(), [], ORDER).tables[0]
    rows = [
        [f"`{name}`", *means, f"{middle} ({low} to {high})" if middle.value is not None else "-"]
        for name, *means, middle, low, high in table.rows
    ]
    return [table.header[:-2], *(row for row in rows if row[0] != "`optimum`")]


def headline():
    header, *rows = scores()
    return [header, *(row for row in rows if row[0].strip("`") in (*BASELINES, "best-flat"))]


def tasks():
    ours = split_by(REFERENCE.read(), lambda row: (row["algorithm"], row["task"]))
    yield "task", "version", "budget", "test episodes", "no tax", "reference", "seconds"
    for name, task in TASKS.items():
        seconds = [
            np.median([row["seconds"] for row in ours[each, name]]) for each in ("ppo", "sac")
        ]
        counts = (f"{each:,}" for each in (task.version, task.budget, task.n_episodes))
        ends = (f"{each:.4g}" for each in (task.untaxed, task.reference))
        yield f"`{name}`", *counts, *ends, "{:.0f} and {:.0f}".format(*seconds)


def ablation():
    found = _by_task_and_algorithm()
    yield "task", "mask", "score", "lead over open", "died", "median"
    for task in (name for name in reversed(TASKS) if (name, "open") in found):
        for name, arm in _ARMS.items():
            rows = found[task, name]
            own = [row["score"] for row in rows]
            lead = "" if name == "open" else _lead(rows, found[task, "open"])
            died = f"{sum(row['died'] for row in rows)} of {len(rows)}"
            yield f"`{task}`", arm, _mean(own), lead, died, Number(np.median(own))


def stock():
    found = _by_task_and_algorithm()
    yield "task", "seeds", "stock PPO", "lead of our `ppo`"
    for task in (name for name in TASKS if (name, "stock-ppo") in found):
        rows = found[task, "stock-ppo"]
        score = _mean([row["score"] for row in rows])
        yield f"`{task}`", str(len(rows)), score, _lead(found[task, "ppo"], rows)


def _by_task_and_algorithm():
    return split_by(REFERENCE.read() + STUDIES.read(), lambda row: (row["task"], row["algorithm"]))


def _lead(rows, rival_rows):
    """Paired on the seeds that both have."""
    own = {row["seed"]: row["score"] for row in rows}
    return _mean([own[row["seed"]] - row["score"] for row in rival_rows if row["seed"] in own])


def _mean(values):
    return Number(np.mean(values), mean_interval(values))


TABLES = {each.__name__: each for each in (scores, headline, tasks, ablation, stock)}

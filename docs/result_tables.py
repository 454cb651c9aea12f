"""The manual's tables of the tasks and of the stored results, each as its header and rows."""

from functools import cache

import numpy as np

from baselines import TASKS
from baselines.reports.groups import split_by
from baselines.reports.suite_report import suite_section
from baselines.reports.suite_scores import MEANINGS
from baselines.reports.tables import Number
from baselines.suite.learners import BASELINES
from baselines.suite.running import ORDER, REFERENCE
from baselines.suite.store import SuiteFolder
from benchmarks import flat_rates as flat
from benchmarks import trials
from benchmarks.mask import ARMS
from benchmarks.penalty import LEARNERS, OPEN, SCHEDULES
from econ_env.evaluation.intervals import mean_interval

STUDIES = SuiteFolder(trials.PUBLISHED)
_LABOR_BATCH = "labor: gym.make_vec, 1,024 replicas, hours solved"
_WORLD_BATCH = "world: 512 replicas, full"
SPEED_CASES = {  # the rows of `make bench` that the manual shows, and what it calls them
    _LABOR_BATCH: "1,024 labor economies",
    "labor: one env through gym.make": "One labor economy",
    "labor: 1,000,000 workers": "A million workers",
    "world: 512 replicas, compact": "512 worlds, compact view",
    _WORLD_BATCH: "512 worlds, full view",
    "world: one PettingZoo env, compact": "One world, in PettingZoo",
    "world: process with 4,096 compact replicas": "The memory of 4,096 worlds",
}


@cache
def scores():
    table = suite_section(REFERENCE.read(), [], ORDER).tables[0]
    unmarked = [[cell.rstrip("".join(MEANINGS)) for cell in row] for row in table.rows]
    rows = [
        [f"`{name}`", *means, middle if low == high else f"{middle} ({low} to {high})"]
        for name, *means, middle, low, high in unmarked
    ]
    return [table.header[:-2], *(row for row in rows if row[0] != "`optimum`")]


def headline():
    header, *rows = scores()
    return [header, *(row for row in rows if row[0].strip("`") in (*BASELINES, "best-constant"))]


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
        for arm in (name for name in ARMS if (task, name) in found):
            rows = found[task, arm]
            own = [row["score"] for row in rows]
            lead = "" if arm == "open" else _lead(rows, found[task, "open"])
            died = f"{sum(row['died'] for row in rows)} of {len(rows)}"
            yield f"`{task}`", arm, _mean(own), lead, died, Number(np.median(own))


def stock():
    found = _by_task_and_algorithm()
    yield "task", "seeds", "stock PPO", "lead of our `ppo`"
    for task in (name for name in TASKS if (name, "stock-ppo") in found):
        rows = found[task, "stock-ppo"]
        score = _mean([row["score"] for row in rows])
        yield f"`{task}`", str(len(rows)), score, _lead(found[task, "ppo"], rows)


def penalty():
    rows = trials.read(trials.PUBLISHED / "penalty.csv")
    found = split_by(rows, lambda row: (row["task"], row["steps"], row["schedule"], row["learner"]))
    yield "task", "steps", "schedule", *LEARNERS
    for (task, steps), schedules in SCHEDULES.items():
        scores = {
            schedule: [_scores(found[task, str(steps), schedule, each]) for each in LEARNERS]
            for schedule in (OPEN, *schedules)
        }
        yield f"`{task}`", f"{steps:,}", OPEN, *(f"{each.mean():.3f}" for each in scores[OPEN])
        for schedule in schedules:
            leads = map(np.subtract, scores[schedule], scores[OPEN])
            cells = (f"{each.mean():+.3f} ({each.std(ddof=1):.3f})" for each in leads)
            yield "", "", f"`({schedule.replace(' ', ', ')})`", *cells


def cold_start():
    found = split_by(trials.read(trials.PUBLISHED / "cold-start.csv"), lambda row: row["arm"])
    yield "arm", "median steps until it works", "fewest", "most", "died", "welfare", "audited"
    for arm, rows in found.items():
        steps = [float(row["works_at"] or "inf") for row in rows]
        cells = (f"{each:,.0f}" for each in (np.median(steps), min(steps), max(steps)))
        died = f"{sum(row['died'] == 'True' for row in rows)} of {len(rows)}"
        means = (_mean([float(row[name]) for row in rows]) for name in ("welfare", "audited"))
        yield arm, *(each.replace("inf", "never") for each in cells), died, *means


def flat_rates():
    rows = trials.read(trials.PUBLISHED / "flat-rates.csv")
    found = split_by(rows, lambda row: (row["pay"], float(row["rate"])))
    yield "pay", *(f"{rate:.0%}" for rate in flat.RATES)
    cases = [(pay, pay, "audited") for pay in flat.PAYMENTS]
    cases += [(f"drawn, the {each} quarter", flat.DRAWN, each) for each in flat.QUARTERS]
    for label, pay, column in cases:
        by_rate = ([float(row[column]) for row in found[pay, rate]] for rate in flat.RATES)
        yield label, *(f"{np.mean(each):.0f} ({np.std(each, ddof=1):.0f})" for each in by_rate)


def speed():
    measured = _speeds()
    yield "case", "measured"
    yield from ((label, measured[case]) for case, label in SPEED_CASES.items())


def highlights():
    _, annealed, opened = cold_start()
    (lead,) = (row[3] for row in ablation() if row[:2] == ("`cold-start`", "annealed"))
    yield "what", "measured"
    yield (
        "Median steps until [a cold start](docs/results.md#the-cold-start) works",
        f"{annealed[1]} annealed, and {opened[1]} with the mask open",
    )
    yield "The annealed mask's lead in that task's score", lead
    for case in (_LABOR_BATCH, _WORLD_BATCH):
        yield SPEED_CASES[case], _speeds()[case].replace("the peer", "the AI Economist")


def _speeds():
    return {row["case"]: row["measured"] for row in trials.read(trials.PUBLISHED / "speed.csv")}


def _scores(rows):
    return np.array([float(row["score"]) for row in sorted(rows, key=lambda row: row["seed"])])


def _by_task_and_algorithm():
    return split_by(REFERENCE.read() + STUDIES.read(), lambda row: (row["task"], row["algorithm"]))


def _lead(rows, rival_rows):
    """Paired on the seeds that both have."""
    own = {row["seed"]: row["score"] for row in rows}
    return _mean([own[row["seed"]] - row["score"] for row in rival_rows if row["seed"] in own])


def _mean(values):
    return Number(np.mean(values), mean_interval(values))


TABLES = {
    each.__name__: each
    for each in (
        *(scores, headline, highlights, tasks, ablation, stock),
        *(penalty, cold_start, flat_rates, speed),
    )
}

"""The tables of a suite's report."""

from collections.abc import Callable, Mapping, Sequence

from baselines.reports.suite_scores import (
    FEWEST_SEEDS,
    NO_SEEDS,
    ByTask,
    Estimate,
    Seeds,
    chance_to_beat,
    footnotes,
    mean_score,
)
from baselines.reports.tables import Number, Table

_COUNTS: dict[str, Callable[[Seeds], int]] = {
    "seeds": lambda seeds: len(seeds.scored),
    "most steps": lambda seeds: max((row["n_steps"] for row in seeds.scored), default=0),
    "failed seeds": lambda seeds: len(seeds.failed),
    "unsettled seeds": lambda seeds: seeds.n_unsettled,
    "dead economies": lambda seeds: sum(row["died"] for row in seeds.scored),
}
_ALWAYS_OF_YOURS = ("seeds", "most steps")


def score_table(
    everyone: Mapping[str, ByTask],
    tasks: Sequence[str],
    ranking: Sequence[str],
    middles: Mapping[str, Estimate],
    n_own: int,
) -> Table:
    """Each algorithm's mean on each task, and its interquartile mean over those that rank.

    Yours come first.
    """
    rows = []
    for name, results in everyone.items():
        means = [mean_score(results.get(task, NO_SEEDS)) for task in tasks]
        cells = [Number(each.value, each.interval, marks=each.marks) for each in means]
        rows.append([name, *cells, *_with_ends(middles[name], digits=3)])
    caption = (
        "Each task has the mean score over seeds, with its 95% interval. The IQM is the mean of "
        "the middle half of all scores, with each task weighted alike. Its 95% interval, from low "
        f"to high, resamples the seeds of each task. An interval needs {FEWEST_SEEDS} seeds."
    )
    header = ["algorithm", *tasks, "IQM", "low", "high"]
    notes = _footnotes(rows)
    if checks := [task for task in tasks if task not in ranking]:
        names = " and ".join(checks)
        notes.append(f"The IQM leaves out {names}, where a constant tax is hard to beat.")
    return Table(header, rows, n_own, caption, "scores", notes)


def chance_table(own: Mapping[str, ByTask], everyone: Mapping[str, ByTask]) -> Table:
    """The chance that each of your algorithms beats each other one."""
    rows = []
    for name, mine in own.items():
        for rival, theirs in everyone.items():
            pairs = [(seeds, theirs.get(task, NO_SEEDS)) for task, seeds in mine.items()]
            pairs = [(seeds, others) for seeds, others in pairs if seeds.scored and others.scored]
            if pairs and rival != name:
                chance = _with_ends(chance_to_beat(pairs), digits=2)
                rows.append([name, rival, Number(len(pairs), digits=0), *chance])
    caption = (
        "The chance that a random seed beats one of the rival's, on a random task that both have. "
        "A lead needs a 95% interval, from low to high, that lies above 0.5. An interval needs "
        f"{FEWEST_SEEDS} seeds of both on every such task."
    )
    header = ["algorithm", "rival", "tasks", "chance", "low", "high"]
    return Table(header, rows, 0, caption, "chances", _footnotes(rows))


def seed_table(
    everyone: Mapping[str, ByTask], facts: Mapping[str, Mapping[str, int]], n_own: int
) -> Table:
    """What each algorithm used, and what went wrong. `facts` has a result of each task."""
    rows = [
        _counts("task's version", [each["task_version"] for each in facts.values()]),
        _counts("budget in steps", [each["budget"] for each in facts.values()]),
    ]
    for place, (name, results) in enumerate(everyone.items()):
        for label, count in _COUNTS.items():
            counts = [count(results.get(task, NO_SEEDS)) for task in facts]
            if any(counts) or (place < n_own and label in _ALWAYS_OF_YOURS):
                rows.append(_counts(f"{label} of {name}", counts))
    caption = (
        "The most steps are those of the seed that used most in training. A rule that involves no "
        "chance needs only one seed."
    )
    return Table(["", *facts], rows, 0, caption, "seeds")


def _counts(label: str, counts: Sequence[int]) -> list[str]:
    return [label, *(Number(each, digits=0) for each in counts)]


def _with_ends(estimate: Estimate, digits: int) -> list[Number]:
    """Three cells: the figure, and both ends of its interval."""
    ends = [Number(end, digits=digits) for end in estimate.interval or (None, None)]
    return [Number(estimate.value, digits=digits, marks=estimate.marks), *ends]


def _footnotes(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [cell for row in rows for cell in row if isinstance(cell, Number)]
    return footnotes("".join(cell.marks for cell in cells))

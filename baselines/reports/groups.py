"""Reads run folders, and merges runs that differ only in seed into means with intervals."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from baselines.reports.page import Rows
from baselines.storage.folder import RunFolder
from baselines.storage.rules import changes
from econ_env.evaluation.intervals import interquartile_mean, mean_interval

MAX_RUNS = 1000
_FEWEST_FOR_QUARTILES = 4
_INTERVALS = {
    "score": "score_interval",
    "mean_return": "return_interval",
    "audited_welfare": "audited_interval",
    "gain": "gain_interval",
}
_Item = TypeVar("_Item")


class StoredRun(NamedTuple):
    path: Path
    summary: dict[str, Any]
    history: Rows

    @classmethod
    def read(cls, path: Path) -> "StoredRun":
        folder = RunFolder(path)
        summary = folder.comparable_summary()
        try:
            with folder.metrics.open(newline="", encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))
            history = [{k: float(v) if v else None for k, v in row.items()} for row in rows]
            history.sort(key=lambda row: row["timesteps"] or 0)
        except (ValueError, TypeError, KeyError):
            raise ValueError(
                f"{folder.metrics} was changed: run `econ-env train` on this folder to rewrite it"
            ) from None
        return cls(path.resolve(), summary, history)


class Group(NamedTuple):
    name: str
    runs: list[StoredRun]

    def curve(self, column: str) -> Rows:
        """The mean of a metric over the seeds, at each step that all of them have evaluated."""
        values = [{row["timesteps"]: row.get(column) for row in run.history} for run in self.runs]
        steps = [step for step in values[0] if all(each.get(step) is not None for each in values)]
        return [
            {"series": self.name, "timesteps": int(step), **spread([each[step] for each in values])}
            for step in steps
        ]


def find_runs(paths: Iterable[Path]) -> list[StoredRun]:
    """Each path is a run folder, or a folder of them."""
    found: dict[Path, None] = {}
    for path in paths:
        inside = [] if RunFolder(path).holds_run else sorted(path.glob("*/summary.json"))
        found |= dict.fromkeys([file.parent.resolve() for file in inside] or [path.resolve()])
    if len(found) > MAX_RUNS:
        raise ValueError(f"a report holds at most {MAX_RUNS:,} runs, got {len(found):,}")
    return _apart_by_measure(_apart_by_rules([StoredRun.read(path) for path in found]))


def _apart_by_measure(runs: list[StoredRun]) -> list[StoredRun]:
    """Runs whose gains are in different units share neither a mean nor a ladder."""
    for summary in (run.summary for run in runs):
        for key in ("setup", "economy"):
            summary[key] += summary["selection"]["ladder"][0].get("gain_name", "")
    return runs


def _apart_by_rules(runs: list[StoredRun]) -> list[StoredRun]:
    """Runs from before and after an edit of a plug-in share neither a mean nor a ladder."""
    versions: dict[str, list[Any]] = {}
    for summary in (run.summary for run in runs if run.summary.get("rules")):
        known = versions.setdefault(summary["economy"], [])
        known.append(summary["rules"])
        first = next(i for i, each in enumerate(known) if not changes(each, summary["rules"]))
        for key in ("setup", "economy") if first else ():
            summary[key] += f"-{first}"
    return runs


def group_seeds(runs: Sequence[StoredRun]) -> list[Group]:
    members = list(split_by(runs, lambda run: run.summary["setup"]).values())
    # Two copies of one seed are one observation, and would narrow the interval for nothing.
    members = [list({run.summary["seed"]: run for run in group}.values()) for group in members]
    names = [_name(group) for group in members]
    counts = Counter(names)
    return [
        Group(name if counts[name] == 1 else f"{group[0].path.parent.name}/{name} ({i})", group)
        for i, (name, group) in enumerate(zip(names, members, strict=True), start=1)
    ]


def split_by(items: Iterable[_Item], key: Callable[[_Item], Any]) -> dict[Any, list[_Item]]:
    parts: dict[Any, list[_Item]] = {}
    for item in items:
        parts.setdefault(key(item), []).append(item)
    return parts


def spread(values: Sequence[Any]) -> dict[str, float | None]:
    low, high = mean_interval(values) or (None, None)
    return {"value": float(np.mean(values)), "low": low, "high": high}


def mean_row(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One planner's results over several seeds, with intervals over the seeds."""
    if len(rows) == 1:
        return rows[0]
    merged = _mean(rows)
    for measure, interval in _INTERVALS.items():
        values = [row[measure] for row in rows if row.get(measure) is not None]
        merged[interval] = mean_interval(values)
        if len(values) >= _FEWEST_FOR_QUARTILES:
            merged[f"interquartile_{measure}"] = interquartile_mean(values)
    for key in ("rates", "gains_by_skill"):
        merged[f"{key}_intervals"] = _intervals([row.get(key) for row in rows])
    for name, chart in merged.get("charts", {}).items():
        chart["y_intervals"] = _intervals(
            [row.get("charts", {}).get(name, {}).get("y") for row in rows]
        )
    return merged


def mean_comparison(comparisons: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The comparisons of several seeds as one, with each planner's mean over them."""
    merged = comparisons[0] | {"n_seeds": len(comparisons)}
    for part in ("planners", "ladder"):
        rows = split_by(
            (row for each in comparisons for row in each[part]), lambda row: row["name"]
        )
        merged[part] = [mean_row(same) for same in rows.values()]
    return merged


def _intervals(lists: Sequence[Any]) -> list[Any]:
    """The interval of each entry, over the seeds that have it."""
    columns = zip(*filter(None, lists), strict=True)
    return [mean_interval([value for value in each if value is not None]) for each in columns]


def _mean(values: Sequence[Any]) -> Any:
    """The mean of like-shaped plain data, leaf by leaf."""
    present = [value for value in values if value is not None]
    if not present or isinstance(present[0], str):
        return present[0] if present else None
    if isinstance(present[0], dict):
        return {key: _mean([value.get(key) for value in present]) for key in present[0]}
    if isinstance(present[0], list | tuple):
        return [_mean(column) for column in zip(*present, strict=True)]
    return float(np.mean(present))


def _name(runs: Sequence[StoredRun]) -> str:
    if len(runs) == 1:
        return runs[0].path.name
    stem = re.sub(r"[-_ ]*(seed)?[-_ ]*\d+$", "", runs[0].path.name) or runs[0].path.parent.name
    return f"{stem} ({len(runs)} seeds)"

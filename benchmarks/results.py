"""The finished trials of a study, one JSON line each, so that it can stop and go on anywhere."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol, Self, TypeVar

from baselines.jobs import JobError, run_jobs

Result = dict[str, Any]


class Trial(Protocol):
    """A named tuple of plain values, one of which is its `seed`."""

    def _replace(self, *, seed: int) -> Self: ...

    @property
    def run(self) -> Callable[..., Result]:
        """What it measured. Searches maximise the entry "return"."""


_Trial = TypeVar("_Trial", bound=Trial)


def seeded(trials: Sequence[_Trial], seeds: Sequence[int]) -> list[_Trial]:
    return [trial._replace(seed=seed) for seed in seeds for trial in trials]


class Results:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._found = self._read()

    def of(self, trials: Iterable[Trial]) -> list[Result]:
        """Those that have finished."""
        return [self._found[key] for key in map(json.dumps, trials) if key in self._found]

    def finish(self, trials: Iterable[Trial], *arguments: Any) -> None:
        """Run the others with these arguments, one on each core."""
        if not (waiting := [trial for trial in trials if not self.of([trial])]):
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        jobs = [partial(_run_into, self._file, trial, arguments) for trial in waiting]
        failures = run_jobs(jobs)
        self._found = self._read()
        for trial, failure in zip(waiting, failures, strict=True):
            if isinstance(failure, JobError):
                raise SystemExit(f"{trial}: {failure}")

    def mean_return(self, trial: Trial, seeds: Sequence[int]) -> float | None:
        """`None` until every seed has finished."""
        found = self.of(seeded([trial], seeds))
        return fmean(each["return"] for each in found) if len(found) == len(seeds) else None

    def best(self, candidates: Sequence[_Trial], seeds: Sequence[int]) -> _Trial | None:
        """The one with the highest mean return, or `None` until all have finished."""
        values = [self.mean_return(trial, seeds) for trial in candidates]
        return None if None in values else candidates[values.index(max(values))]

    def _read(self) -> dict[str, Result]:
        lines = self._file.read_text().splitlines() if self._file.exists() else []
        return {json.dumps(row["trial"]): row for row in map(json.loads, lines)}


def _run_into(file: Path, trial: Trial, arguments: Sequence[Any]) -> None:
    exact = json.dumps(trial.run(*arguments))
    short = json.loads(exact, parse_float=lambda text: float(f"{float(text):.5g}"))
    with file.open("ab", buffering=0) as lines:  # in one write, since other trials append too
        lines.write(json.dumps({"trial": trial, **short}).encode() + b"\n")
    print("Finished", trial, flush=True)

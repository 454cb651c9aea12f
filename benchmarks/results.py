"""The finished trials of a study, one JSON line each, so that it can stop and go on anywhere."""

import json
import multiprocessing
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol, Self, TypeVar

from baselines.experiments.processes import n_cores

Result = dict[str, Any]


class Trial(Protocol):
    """A named tuple of plain values, one of which is its `seed`."""

    def _replace(self, *, seed: int) -> Self: ...

    def run(self) -> Result:
        """What it measured. Searches maximise the entry "return"."""


_Trial = TypeVar("_Trial", bound=Trial)


def seeded(trials: Sequence[_Trial], seeds: Sequence[int]) -> list[_Trial]:
    return [trial._replace(seed=seed) for seed in seeds for trial in trials]


class Results:
    def __init__(self, file: Path) -> None:
        self._file = file
        lines = file.read_text().splitlines() if file.exists() else []
        self._found = {json.dumps(row["trial"]): row for row in map(json.loads, lines)}

    def of(self, trials: Iterable[Trial]) -> list[Result]:
        """Those that have finished."""
        return [self._found[key] for key in map(json.dumps, trials) if key in self._found]

    def finish(self, trials: Iterable[Trial]) -> None:
        """Run the others, one on each core."""
        if not (waiting := [trial for trial in trials if not self.of([trial])]):
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with multiprocessing.get_context("spawn").Pool(min(n_cores(), len(waiting))) as pool:
            for trial, line in pool.imap_unordered(_with_its_line, waiting):
                with self._file.open("a") as file:
                    print(line, file=file)
                self._found[json.dumps(trial)] = json.loads(line)
                print("Finished", trial, flush=True)

    def mean_return(self, trial: Trial, seeds: Sequence[int]) -> float | None:
        """`None` until every seed has finished."""
        found = self.of(seeded([trial], seeds))
        return fmean(each["return"] for each in found) if len(found) == len(seeds) else None

    def best(self, candidates: Sequence[_Trial], seeds: Sequence[int]) -> _Trial | None:
        """The one with the highest mean return, or `None` until all have finished."""
        values = [self.mean_return(trial, seeds) for trial in candidates]
        return None if None in values else candidates[values.index(max(values))]


def _with_its_line(trial: Trial) -> tuple[Trial, str]:
    exact = json.dumps(trial.run())
    short = json.loads(exact, parse_float=lambda text: float(f"{float(text):.5g}"))
    return trial, json.dumps({"trial": trial, **short})

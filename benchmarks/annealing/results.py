"""The finished trials of a study, one JSON line each, so that it can stop and go on anywhere."""

import json
import multiprocessing
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from baselines.experiments.processes import n_cores
from benchmarks.annealing.trials import Trial, run

Result = dict[str, Any]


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
            for line in pool.imap_unordered(_line, waiting):
                with self._file.open("a") as file:
                    print(line, file=file)
                row = json.loads(line)
                self._found[json.dumps(row["trial"])] = row
                print("Finished", Trial(*row["trial"]), flush=True)


def _line(trial: Trial) -> str:
    short = json.loads(json.dumps(run(trial)), parse_float=lambda text: float(f"{float(text):.5g}"))
    return json.dumps({"trial": trial, **short})

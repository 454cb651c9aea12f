"""A suite's folder. Our own results ship in the same form.

suite.json                    the format's version
results/ALGORITHM/TASK.jsonl  one line for each seed: its figures, or else its error
results/ALGORITHM/TASK.yaml   the config, if one was trained
results/ALGORITHM/TASK-N.npz  the planner of seed N, if it is a `Policy`
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from baselines.configs.loading import differences, load_config, to_yaml
from baselines.configs.upgrade import check_version
from baselines.storage.files import replacing, write_text
from baselines.storage.folder import RunFolder, refuse_other_files
from baselines.suite.entrants import Entrant
from baselines.suite.tasks import Task
from econ_env.planners import Policy

FORMAT_VERSION = 1
Result = dict[str, Any]


class SuiteFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._marker, self._results = self.path / "suite.json", self.path / "results"

    @contextmanager
    def claim(self) -> Iterator[None]:
        if not self._marker.is_file():
            refuse_other_files(self.path, "a suite's")
            write_text(self._marker, json.dumps({"format_version": FORMAT_VERSION}) + "\n")
        with RunFolder(self.path).locked():
            yield

    def read(self) -> list[Result]:
        for head in _lines(self._marker):
            check_version(self._marker, head.get("format_version"), FORMAT_VERSION)
        return [row for file in sorted(self._results.glob("*/*.jsonl")) for row in _lines(file)]

    def check(self, entrant: Entrant, results: list[Result]) -> None:
        """Refuse an entrant whose results would be mixed with others that they do not match."""
        for task in entrant.tasks:
            rows = [row for row in results if row["task"] == task.name]
            if any(row["task_digest"] != task.digest for row in rows):
                raise ValueError(
                    f"{self.path} holds results of another version of the task {task.name}, which "
                    f"cannot share a table with those of version {task.version}: choose another "
                    "folder"
                )
            for name in {row["algorithm"] for row in rows if not row["error"]}:
                if name.casefold() == entrant.name.casefold():  # as some file systems compare
                    self._check_same(entrant, task, name)

    def _check_same(self, entrant: Entrant, task: Task, name: str) -> None:
        file, config = self._results / name / f"{task.name}.yaml", entrant.configs.get(task.name)
        stored = load_config(file).meaning() if file.is_file() else {}
        changed = differences(stored, config.meaning() if config else {})
        if changed or name != entrant.name:
            keys = f": {', '.join(changed.values())}" if changed and stored and config else ""
            raise ValueError(
                f"{self.path} holds results of another {name} on {task.name}{keys}. Choose "
                "another folder, or another name"
            )

    def add(self, entrant: Entrant, result: Result, planner: Policy | None) -> None:
        """The result goes last, and takes the place of an error that its seed had."""
        folder, task, seed = self._results / entrant.name, result["task"], result["seed"]
        if config := entrant.configs.get(task):
            write_text(folder / f"{task}.yaml", to_yaml(config.to_dict()))
        else:
            (folder / f"{task}.yaml").unlink(missing_ok=True)
        if planner:
            with replacing(folder / f"{task}-{seed}.npz") as stream:
                planner.save(stream)
        file = folder / f"{task}.jsonl"
        rows = {row["seed"]: row for row in _lines(file)} if file.is_file() else {}
        rows[seed] = result
        write_text(file, "".join(json.dumps(rows[each]) + "\n" for each in sorted(rows)))


def _lines(file: Path) -> list[Result]:
    try:
        return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError:
        raise ValueError(f"{file} is damaged: restore it, or delete it to run it again") from None

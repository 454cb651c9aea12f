"""A suite's folder. Our own results ship in the same form.

suite.json                    the format's version
results/ALGORITHM/TASK.jsonl  one line for each seed: its figures, or else its error
results/ALGORITHM/TASK.yaml   the config, if one was trained
results/ALGORITHM/TASK-N.npz  the planner of seed N, if it is a `Policy`

The `code` of a line is the digest of the user's function that made it, if one did.
"""

import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import differences, holds_config, load_config, to_yaml
from baselines.configs.upgrade import check_version, digest_of_source
from baselines.storage.authors import Author
from baselines.storage.files import replacing, write_text
from baselines.storage.folder import RunFolder, refuse_other_files
from baselines.storage.sparing import back_up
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

    def admit(self, entrant: Entrant) -> None:
        """Refuse an entrant whose results would be mixed with others that they do not match."""
        results = self.read()
        for task in entrant.tasks:
            self._check_task(task, results)
        name = entrant.name.casefold()  # as some file systems compare
        own = [row for row in results if not row["error"] and row["algorithm"].casefold() == name]
        for row in own:
            if row["algorithm"] != entrant.name:
                raise self._another(row["algorithm"], row["task"])
            if row["code"] and not entrant.author:
                raise self._another(entrant.name, row["task"], ", which came from a function")
        if entrant.author:
            self._admit_function(entrant, entrant.author, own)
            return
        for task in entrant.tasks:
            if any(row["task"] == task.name for row in own):
                self._check_config(entrant, task.name)

    def add(self, entrant: Entrant, result: Result, planner: Policy | None) -> None:
        """The result goes last, and takes the place of an error that its seed had."""
        folder, task, seed = self._results / entrant.name, result["task"], result["seed"]
        if task in entrant.configs and not result["error"]:
            _keep_config(folder / f"{task}.yaml", entrant.configs[task])
        if planner:
            with replacing(folder / f"{task}-{seed}.npz") as stream:
                planner.save(stream)
        self._store([result])

    def _check_task(self, task: Task, results: list[Result]) -> None:
        if any(row["task_digest"] != task.digest for row in results if row["task"] == task.name):
            raise ValueError(
                f"{self.path} holds results of another version of the task {task.name}, which "
                f"cannot share a table with those of version {task.version}: choose another folder"
            )

    def _admit_function(self, entrant: Entrant, author: Author, own: list[Result]) -> None:
        """Older results know their function by its text alone. If that matches, they are its."""
        source = digest_of_source(entrant.train)
        older = [row for row in own if source and row["code"] == source]
        others = {row["code"] for row in own} - {row["code"] for row in older}
        what = f"the results of {entrant.name!r} in {self.path}"
        author.check(others, what, "choose another name or another folder")
        if older:
            self._store(row | {"code": author.digest} for row in older)
            warnings.warn(
                f"{what} are from an earlier release, which recorded only the function's text. "
                "That is unchanged, so they are kept. If you have changed a value that it reads, "
                "choose another name",
                stacklevel=6,
            )

    def _check_config(self, entrant: Entrant, task: str) -> None:
        file, config = self._results / entrant.name / f"{task}.yaml", entrant.configs.get(task)
        stored = load_config(file).meaning() if file.is_file() else {}
        if changed := differences(stored, config.meaning() if config else {}):
            keys = f": {', '.join(changed.values())}" if stored and config else ""
            raise self._another(entrant.name, task, keys)

    def _another(self, name: str, task: str, detail: str = "") -> ValueError:
        return ValueError(
            f"{self.path} holds results of another {name} on {task}{detail}. Choose another "
            "folder, or another name"
        )

    def _store(self, results: Iterable[Result]) -> None:
        for result in results:
            file = self._results / result["algorithm"] / f"{result['task']}.jsonl"
            rows = {row["seed"]: row for row in _lines(file)} if file.is_file() else {}
            rows[result["seed"]] = result
            write_text(file, "".join(json.dumps(rows[each]) + "\n" for each in sorted(rows)))


def _keep_config(file: Path, config: RunConfig) -> None:
    """Write the config, unless the file says the same already, perhaps with the user's notes."""
    if holds_config(file, config):
        return
    if file.is_file():
        back_up(file)
    write_text(file, to_yaml(config.to_dict()))


def _lines(file: Path) -> list[Result]:
    try:
        return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError:
        raise ValueError(f"{file} is damaged: restore it, or delete it to run it again") from None

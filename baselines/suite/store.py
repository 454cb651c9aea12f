"""A suite's folder. Our own results ship in the same form.

suite.json                           the format's version
results/ALGORITHM/TASK.jsonl         one line for each seed: its figures, or else its error
results/ALGORITHM/TASK.yaml          the config, if one was trained
results/ALGORITHM/TASK-N.npz         the planner of seed N, as a policy file
results/ALGORITHM/TASK-N.arrays.npz  or else its weights or rates, under their own names

On the validation split, TASK is the task's name and ".validation". Where another version of the
task has those files already, the digest of this version follows.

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
from baselines.configs.upgrade import check_version, digest_of_source, upgraded_result
from baselines.storage.authors import Author
from baselines.storage.files import write_bytes, write_text
from baselines.storage.folder import RunFolder, refuse_other_files
from baselines.storage.sparing import back_up
from baselines.suite.entrants import Entrant
from baselines.suite.planner_files import PlannerFile
from baselines.suite.tasks import SPLITS, Task

FORMAT_VERSION = 2
Result = dict[str, Any]

_OF_EVERY_RESULT = {
    **dict.fromkeys(["algorithm", "task", "task_digest"], str),
    **dict.fromkeys(["seed", "task_version", "budget"], int),
    **dict.fromkeys(["error", "code"], str | None),
    "learns": bool,
}
_OF_A_SCORED_RESULT = {
    "score": float,
    "n_steps": int,
    "died": bool,
    "settled": bool | None,
    "curve": dict,
}


class SuiteFolder:
    """The results of any algorithms, on any versions and splits of the tasks."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._marker, self._results = self.path / "suite.json", self.path / "results"

    @property
    def holds_suite(self) -> bool:
        return self._marker.is_file()

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Make the folder a suite's, and keep other processes from writing to it."""
        if not self.holds_suite:
            refuse_other_files(self.path, "a suite's")
            self._mark()
        with RunFolder(self.path).locked():
            yield

    def read(self) -> list[Result]:
        """Every stored seed, in today's format."""
        for head in _lines(self._marker):
            check_version(self._marker, head.get("format_version"), FORMAT_VERSION)
        files = sorted(self._results.glob("*/*.jsonl"))
        return [row for file in files for row in _results_in(file)]

    def admit(self, entrant: Entrant) -> None:
        """Refuse an entrant whose results would be mixed with others that they do not match."""
        results = self.read()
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
            if any(row["task_digest"] == task.digest for row in own):
                self._check_config(entrant, task)

    def add(self, entrant: Entrant, result: Result, planner: PlannerFile | None) -> Result:
        """Store a seed, in place of any error that it had. Returns it with its planner's path."""
        stem, task = self._stem_of(result), result["task"]
        if task in entrant.configs and not result["error"]:
            _keep_config(Path(f"{stem}.yaml"), entrant.configs[task])
        if planner:
            file = Path(f"{stem}-{result['seed']}{planner.ending}")
            write_bytes(file, planner.data)
            result = result | {"planner": file.relative_to(self.path).as_posix()}
        self._store([result])  # last, so that a stored seed is whole
        return result

    def _mark(self) -> None:
        write_text(self._marker, json.dumps({"format_version": FORMAT_VERSION}) + "\n")

    def _stem_of(self, result: Result) -> Path:
        return self._stem(*(result[key] for key in ("algorithm", "task", "split", "task_digest")))

    def _stem(self, algorithm: str, task: str, split: str, digest: str) -> Path:
        """How the files begin that hold an algorithm's results on one version of a task."""
        plain = self._results / algorithm / (task if split == "test" else f"{task}.{split}")
        apart = Path(f"{plain}.{digest}")
        is_taken = any(row["task_digest"] != digest for row in _results_in(Path(f"{plain}.jsonl")))
        return apart if is_taken or Path(f"{apart}.jsonl").is_file() else plain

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

    def _check_config(self, entrant: Entrant, task: Task) -> None:
        file = Path(f"{self._stem(entrant.name, task.name, task.split, task.digest)}.yaml")
        config = entrant.configs.get(task.name)
        stored = load_config(file).meaning() if file.is_file() else {}
        if changed := differences(stored, config.meaning() if config else {}):
            keys = f": {', '.join(changed.values())}" if stored and config else ""
            raise self._another(entrant.name, task.name, keys)

    def _another(self, name: str, task: str, detail: str = "") -> ValueError:
        return ValueError(
            f"{self.path} holds results of another {name} on {task}{detail}. Choose another "
            "folder, or another name"
        )

    def _store(self, results: Iterable[Result]) -> None:
        self._mark()  # an earlier release would pool the splits and the versions
        for result in results:
            file = Path(f"{self._stem_of(result)}.jsonl")
            rows = {row["seed"]: row for row in _results_in(file)}
            rows[result["seed"]] = result
            write_text(file, "".join(json.dumps(rows[each]) + "\n" for each in sorted(rows)))


def _keep_config(file: Path, config: RunConfig) -> None:
    """Write the config, unless the file says the same already, perhaps with the user's notes."""
    if holds_config(file, config):
        return
    if file.is_file():
        back_up(file)
    write_text(file, to_yaml(config.to_dict()))


def _results_in(file: Path) -> list[Result]:
    """The checked results of a file, which may come from someone else, or not exist."""
    rows = _lines(file) if file.is_file() else []
    if not all(map(_is_whole, rows)):
        raise _damaged(file)
    return list(map(upgraded_result, rows))


def _is_whole(row: Result) -> bool:
    kinds = _OF_EVERY_RESULT if row.get("error") else _OF_EVERY_RESULT | _OF_A_SCORED_RESULT
    if not all(key in row and isinstance(row[key], kind) for key, kind in kinds.items()):
        return False
    is_drawable = bool(row["error"]) or _is_curve(row["curve"])
    is_of_version_1 = "split" not in row
    return is_drawable and (is_of_version_1 or (row["split"] in SPLITS and "ranks" in row))


def _is_curve(curve: dict[str, object]) -> bool:
    """Whether it holds the steps and the returns, among lists of numbers of one length."""
    columns = [each for each in curve.values() if isinstance(each, list)]
    if len(columns) < len(curve) or not curve.keys() >= {"timesteps", "return"}:
        return False
    are_numbers = all(isinstance(value, int | float) for each in columns for value in each)
    return are_numbers and len(set(map(len, columns))) == 1


def _lines(file: Path) -> list[Result]:
    try:
        rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError:
        raise _damaged(file) from None
    if not all(isinstance(row, dict) for row in rows):
        raise _damaged(file)
    return rows


def _damaged(file: Path) -> ValueError:
    return ValueError(f"{file} is damaged: restore it, or delete it to run it again")

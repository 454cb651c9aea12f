"""A run folder: who may write to it, and what is where.

config.yaml            the complete config
checkpoints/           the last two checkpoints; everything below is derived from them
planner.npz            the best planner
latest/planner.npz     the latest planner
untrained-planner.npz  the network that an SB3 run began with
workers.npz            the workers of the same time, where the run has its own; also in latest/
first-workers.npz      the workers that the second phase started from
inputs/                copies of the workers and the planner that the config names
metrics.csv            one row per evaluation
summary.json           the result, beside the baselines
report.html, figures/  the same in pictures
"""

import json
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from baselines.runs import checkpoints
from baselines.runs.files import PARTIAL, check_version, new_name, replacing, write_csv
from baselines.runs.trainer import Policies

SUMMARY_VERSION = 1
UNTRAINED_ROLE = "untrained-planner"
_LOCK, _CHECKPOINTS, _N_KEPT = ".lock", "checkpoints", 2
_DESKTOP_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.config = self.path / "config.yaml"
        self._metrics = self.path / "metrics.csv"
        self.summary = self.path / "summary.json"
        self._checkpoints = self.path / _CHECKPOINTS

    @property
    def holds_run(self) -> bool:
        return self.config.is_file() and self._checkpoints.is_dir()

    @property
    def metrics(self) -> Path:
        """The file with the latest evaluations."""
        return spare if (spare := new_name(self._metrics)).is_file() else self._metrics

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Lock a folder to train in, which is new or holds a run."""
        if not self.holds_run:
            refuse_other_files(self.path, "a run", allowed=_CHECKPOINTS)
        self._checkpoints.mkdir(parents=True, exist_ok=True)
        with self.locked():
            yield

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Become the folder's only writer. The lock ends with the process, however that ends."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise ValueError(
                f"another process is training or adapting in {self.path}: wait for it, stop it, or "
                "choose another folder"
            ) from None
        try:
            for leftover in self.path.rglob(f".*{PARTIAL}"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def read_summary(self) -> dict[str, Any]:
        if not self.summary.is_file():
            refuse_sb3_model(self.path)
            raise ValueError(
                f"{self.path} has no summary.json: is it a folder from `econ-env train`?"
            )
        try:
            summary = json.loads(self.summary.read_bytes())
            version = summary["format_version"]
        except (ValueError, KeyError, TypeError):
            raise checkpoints.CorruptError(
                f"{self.summary} is damaged: run `econ-env train` on this folder to rewrite it"
            ) from None
        check_version(self.summary, version, SUMMARY_VERSION)
        return summary

    def why_unfinished(self) -> str | None:
        """What to tell whoever judges the run's planner, if its training has not ended."""
        summary = self.read_summary()
        if (status := summary["status"]) == "finished":
            return None
        text = (
            f"The run in {self.path} is unfinished ({status} at step {summary['timesteps']:,} of "
            f"{summary['total_timesteps']:,}), so this is its planner so far."
        )
        return text + " The same `econ-env train` command continues it." * (status != "diverged")

    def save_metrics(self, history: Sequence[Mapping[str, Any]]) -> None:
        """On Windows a spreadsheet locks the file that it shows, which must not end the run."""
        spare = new_name(self._metrics)
        try:
            write_csv(self._metrics, history, columns=["timesteps"])
            spare.unlink(missing_ok=True)
        except PermissionError:
            with suppress(PermissionError):  # that one is open too; the checkpoint has the rows
                write_csv(spare, history, columns=["timesteps"])
            warnings.warn(
                f"{self._metrics} is open in another program: until it is closed, new rows go to "
                f"{spare.name}",
                stacklevel=1,
            )

    def save_checkpoint(self, timesteps: int, state: Mapping[str, Any]) -> None:
        checkpoints.write(self._checkpoints / f"step-{timesteps:012}.npz", state)
        for old in self._newest_first()[_N_KEPT:]:
            old.unlink()

    def load_checkpoint(self, say: Callable[[str], None]) -> dict[str, Any] | None:
        """The newest whole checkpoint, or None if the run has not saved any."""
        damaged: list[Path] = []
        for path in self._newest_first():
            try:
                state = checkpoints.read(path)
            except checkpoints.CorruptError:
                damaged.append(path)
                continue
            for each in damaged:
                say(f"{each} is corrupt or cut short: falling back to {path.name}")
                each.replace(each.with_suffix(".corrupt"))
            return state
        if damaged or self.summary.exists():
            raise checkpoints.CorruptError(
                f"every checkpoint in {self._checkpoints} is corrupt or missing: restore one from "
                "a backup, or choose another --out"
            )
        return None

    def checkpoint_says(self, key: str) -> Any:
        """The "config" or the "rules" of the newest readable checkpoint, if it has them."""
        for path in self._newest_first():
            with suppress(checkpoints.CorruptError):
                return checkpoints.read(path, with_arrays=False).get(key)
        return None

    def policy_file(self, role: str, latest: bool = False) -> Path:
        return self.path / ("latest" if latest else "") / f"{role}.npz"

    def save_policies(self, policies: Policies, latest: bool = False) -> None:
        for role, policy in policies.items():
            with replacing(self.policy_file(role, latest)) as file:
                policy.save(file)

    def _newest_first(self) -> list[Path]:
        return sorted(self._checkpoints.glob("step-*.npz"), reverse=True)


def refuse_other_files(path: Path, what: str, allowed: str = "") -> None:
    """Raise unless `path` is missing or empty, apart from what a start that was killed leaves."""
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file: --out must be a folder")
    for entry in sorted(path.iterdir()) if path.exists() else []:
        ours = entry.name in (_LOCK, *_DESKTOP_LITTER) or entry.name.endswith(PARTIAL)
        if not (ours or (entry.name == allowed and entry.is_dir() and not any(entry.iterdir()))):
            raise ValueError(
                f"{path} holds other files, such as {entry.name}, and is not {what}: "
                "choose an empty or new folder for --out"
            )


def refuse_sb3_model(path: Path) -> None:
    """Raise if `path` is a model that SB3 saved, with or without its ending, or holds one."""
    for file in sorted(path.glob("*.zip")) if path.is_dir() else (path, Path(f"{path}.zip")):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            if "policy.pth" in archive.namelist():
                raise ValueError(
                    f"{file} is an SB3 model, not a config or a run folder. Score it from Python, "
                    "with its own algorithm and env id: "
                    f"econ_env.evaluate(PPO.load({str(file)!r}), 'TaxEconomy-v0')"
                )

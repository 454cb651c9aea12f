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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from baselines.configs.config import FORMAT_VERSION, RunConfig, fingerprint
from baselines.configs.loading import (
    holds_config,
    load_config,
    refuse_sb3_model,
    stored_yaml,
    to_yaml,
)
from baselines.configs.upgrade import check_version, upgraded_summary
from baselines.storage import checkpoints
from baselines.storage.files import PARTIAL, as_csv, as_json, replacing
from baselines.storage.sparing import LISTING, latest_result, write_in_place, write_result
from econ_env.planners import Policy

SUMMARY_VERSION = 1
UNTRAINED_ROLE = "untrained-planner"
_LOCK, _CHECKPOINTS, _N_KEPT = ".lock", "checkpoints", 2
_CHECKPOINT_NAMES = f"step-{'[0-9]' * 12}.npz"  # and not a copy that the user has made of one
_DESKTOP_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.config = self.path / "config.yaml"
        self._metrics = self.path / "metrics.csv"
        self.summary = self.path / "summary.json"
        self.lock = self.path / _LOCK
        self._checkpoints = self.path / _CHECKPOINTS

    @property
    def holds_run(self) -> bool:
        return self.config.is_file() and self._checkpoints.is_dir()

    @property
    def has_trained(self) -> bool:
        return self.config.is_file() and bool(self.summary.is_file() or self._newest_first())

    @property
    def metrics(self) -> Path:
        """The file with the latest evaluations."""
        return latest_result(self._metrics)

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
        lock = FileLock(self.lock)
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
        return upgraded_summary(summary)

    def summary_if_whole(self) -> dict[str, Any]:
        """A damaged one will be rewritten, so it counts as empty. A newer format is refused."""
        if self.summary.exists():
            with suppress(checkpoints.CorruptError):
                return self.read_summary()
        return {}

    def trained_with(self) -> RunConfig:
        """The checkpoint's config, since people edit `config.yaml`."""
        summary, known = self.summary_if_whole(), self.checkpoint_says("config")
        try:
            config = load_config(known or self.config)
        except ValueError as error:
            raise ValueError(f"cannot continue from {self.config}: {error}") from None
        if known or not summary:
            return config
        # The summary's digest still shows any edit, apart from a larger budget.
        budget = {"total_timesteps": summary["total_timesteps"]}
        written = stored_yaml(self.config) | budget | {"seed": None}
        if config.seed != summary["seed"] or fingerprint(written) != summary["setup"]:
            raise ValueError(
                f"{self.config} has been edited since the run was trained, with {summary['algo']} "
                f"on {summary['env_id']} and seed {summary['seed']}: undo the edit, and give "
                "changes with --set and another --out"
            )
        return load_config(config, budget)

    def comparable_summary(self) -> dict[str, Any]:
        """The summary, with fingerprints that today's runs of the same config would have."""
        summary = self.read_summary()
        if summary.get("config_version") != FORMAT_VERSION:
            with suppress(ValueError):  # such as a plug-in that is not loaded
                return summary | self.trained_with().fingerprints()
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

    def save_config(self, config: RunConfig) -> None:
        if not holds_config(self.config, config):
            write_in_place(self.config, to_yaml(config.to_dict()))

    def save_summary(self, summary: Mapping[str, Any]) -> None:
        write_in_place(self.summary, as_json(summary))

    def save_metrics(self, history: Sequence[Mapping[str, Any]]) -> None:
        write_result(self._metrics, as_csv(history, columns=["timesteps"]))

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

    def save_policies(self, policies: Mapping[str, Policy], latest: bool = False) -> None:
        for role, policy in policies.items():
            with replacing(self.policy_file(role, latest)) as file:
                policy.save(file)

    def _newest_first(self) -> list[Path]:
        return sorted(self._checkpoints.glob(_CHECKPOINT_NAMES), reverse=True)


def refuse_other_files(path: Path, what: str, allowed: str = "") -> None:
    """Raise unless `path` is missing or empty, apart from what a start that was killed leaves."""
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file: --out must be a folder")
    for entry in sorted(path.iterdir()) if path.exists() else []:
        is_litter = entry.name in (_LOCK, LISTING, *_DESKTOP_LITTER) or entry.suffix == ".partial"
        is_allowed = entry.name == allowed and entry.is_dir() and not any(entry.iterdir())
        if not (is_litter or is_allowed):
            raise ValueError(
                f"{path} holds other files, such as {entry.name}, and is not {what}: "
                "choose an empty or new folder for --out"
            )

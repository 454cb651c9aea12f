"""The config that a run folder was trained with, and what may differ from it."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import differences, load_config
from baselines.configs.upgrade import possible_forms
from baselines.experiments.inputs import with_copies
from baselines.runs import rules
from baselines.runs.checkpoints import CorruptError
from baselines.runs.folder import RunFolder


def load_run(path: str | Path, overrides: Mapping[str, Any] | None = None) -> RunConfig:
    """A run's config, with its own copies of the files that it names, and then `overrides`."""
    folder = RunFolder(path)
    config = with_copies(reconcile(folder, load_config(folder.path)), folder)
    return load_config(config, overrides) if overrides else config


def reconcile(folder: RunFolder, config: RunConfig) -> RunConfig:
    """The config to go on with, if it is the stored one with at most a larger budget."""
    if not folder.config.is_file() or not (folder.holds_run or folder.summary.is_file()):
        return config
    stored = _trained_with(folder)
    if config.format_version != stored.format_version:  # the same words mean what they meant then
        config = load_config(config, {"format_version": stored.format_version})
    if config.curriculum.budget is None and config.total_timesteps > stored.first_budget:
        config = load_config(config, {"curriculum.budget": stored.first_budget})
    changed = differences(stored.meaning(), config.meaning())
    if config.total_timesteps > stored.total_timesteps:
        del changed["total_timesteps"]
    if changed:
        raise ValueError(
            f"{folder.path} holds a run with another config: {', '.join(changed.values())}. "
            "Only total_timesteps may change, and only grow: choose another --out, and undo any "
            "edit of the run's config.yaml"
        )
    _check_rules(folder, stored)
    return load_config(config, {"env": stored.env, "stopper": stored.stopper})  # as first spelled


def fingerprint(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]


def _check_rules(folder: RunFolder, config: RunConfig) -> None:
    """A config only names a user's economy or objective, whose code may have been edited since."""
    if not rules.has_own_rules(config.episodes(range(1))):
        return
    episodes, summary = with_copies(config, folder).episodes(range(1)), _summary(folder) or {}
    has_workers = config.hyperparameters.plays_workers or config.has_learning_id
    if stored := summary.get("rules") or folder.checkpoint_says("rules"):
        changed = rules.changes(stored, rules.probe(episodes))
    elif summary and "rules" not in summary and not has_workers:
        changed = rules.changes_since(summary["selection"], episodes)
    else:
        return
    if changed:
        raise ValueError(
            f"your code behind {config.env_id} or its objective has changed since {folder.path} "
            f"was trained: the same episodes now give another {', '.join(changed)}. Undo the edit, "
            "or train in another --out. To score the old planner under the new rules, give "
            f"baselines.load_planner({str(folder.path)!r}) to baselines.compare"
        )


def _summary(folder: RunFolder) -> dict[str, Any] | None:
    if folder.summary.exists():
        with contextlib.suppress(CorruptError):  # it will be rewritten; a newer format will not
            return folder.read_summary()
    return None


def _trained_with(folder: RunFolder) -> RunConfig:
    """The checkpoint's config, since people edit `config.yaml`."""
    summary, known = _summary(folder), folder.checkpoint_says("config")
    try:
        config = load_config(known or folder.config)
    except ValueError as error:
        raise ValueError(f"cannot continue from {folder.config}: {error}") from None
    if known is None and summary and not _matches(config, summary):
        raise ValueError(
            f"{folder.config} has been edited since the run was trained, with {summary['algo']} on "
            f"{summary['env_id']} and seed {summary['seed']}: undo the edit, and give changes with "
            "--set and another --out"
        )
    if known is None and summary:  # a larger budget may have been typed into the file since
        return load_config(config, {"total_timesteps": summary["total_timesteps"]})
    return config


def _matches(config: RunConfig, summary: Mapping[str, Any]) -> bool:
    """Without a config in the checkpoint, the summary's digest of it still shows an edit."""
    changes: dict[str, Any] = {"seed": None, "total_timesteps": summary["total_timesteps"]}
    plain = config.to_dict() | changes
    unextended = plain | {"curriculum": plain["curriculum"] | {"budget": None}}
    digests = (fingerprint(form) for each in (plain, unextended) for form in possible_forms(each))
    return config.seed == summary["seed"] and summary["setup"] in digests

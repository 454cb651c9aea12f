"""What may differ from the config that a run folder was trained with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import ConfigSource, differences, load_config
from baselines.configs.upgrade import rules_then_and_now
from baselines.storage import rules
from baselines.storage.folder import RunFolder
from baselines.storage.inputs import with_copies


def load_run(path: str | Path, overrides: Mapping[str, Any] | None = None) -> RunConfig:
    """A run's config, with its own copies of the files that it names, and then `overrides`."""
    folder = RunFolder(path)
    config = with_copies(config_for(folder, folder.path), folder)
    check_rules(folder, config)
    return load_config(config, overrides) if overrides else config


def config_for(folder: RunFolder, source: ConfigSource) -> RunConfig:
    """The config to train with. In a folder that has trained, only the budget may have grown."""
    if not folder.has_trained:
        return load_config(source)
    stored = folder.trained_with()
    given = load_config(source, {"format_version": stored.format_version})  # with its defaults
    budget = given.total_timesteps
    if given.curriculum.budget is None and budget > stored.first_budget:
        given = load_config(given, {"curriculum.budget": stored.first_budget})
    changed = differences(stored.meaning(), given.meaning())
    if budget > stored.total_timesteps:
        del changed["total_timesteps"]
    if changed:
        raise ValueError(
            f"{folder.path} holds a run with another config: {', '.join(changed.values())}. "
            "Only total_timesteps may change, and only grow. Choose another --out, or undo any "
            "edit of the run's config.yaml and train that file"
        )
    longer = {"total_timesteps": budget, "curriculum.budget": stored.first_budget}
    return load_config(stored, longer) if budget > stored.total_timesteps else stored


def check_rules(folder: RunFolder, config: RunConfig) -> None:
    """A config only names a user's economy or objective, whose code may have been edited since."""
    if not (folder.has_trained and rules.has_own_rules(episodes := config.episodes(range(1)))):
        return
    summary, workers = folder.summary_if_whole(), config.workforce
    if stored := summary.get("rules") or folder.checkpoint_says("rules"):
        changed = rules.changes(stored, rules.probe(episodes))
    elif summary and "rules" not in summary and not (workers.in_trainer or workers.in_env):
        changed = rules.changes(*rules_then_and_now(summary, episodes))
    else:
        return
    if changed:
        raise ValueError(
            f"your code behind {config.env_id} or its objective has changed since {folder.path} "
            f"was trained: the same episodes now give another {', '.join(changed)}. Undo the edit, "
            "or train in another --out. To score the old planner under the new rules, give "
            f"baselines.load_planner({str(folder.path)!r}) to baselines.compare"
        )

"""A run keeps its own copy of each policy that its config names, so that it outlives the file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import BASELINES, LEARN
from baselines.configs.loading import flatten, load_config
from baselines.storage.files import replacing
from baselines.storage.folder import RunFolder
from baselines.storage.planner import load_planner
from econ_env.planners import Policy
from econ_env.workers.config import SCRIPTED
from econ_env.workers.policies import load_workers

_LOADERS: dict[str, Callable[[str], Policy]] = {
    "env.workers": load_workers,
    "hyperparameters.workers.start": load_workers,
    "hyperparameters.planner.play": load_planner,
}
_NOT_FILES = (LEARN, SCRIPTED, *BASELINES)


def with_copies(config: RunConfig, folder: RunFolder) -> RunConfig:
    """The config with the run's copies in place of its files, as far as the run has them."""
    copies = {key: str(copy) for key, _, copy in _files(config, folder) if copy.is_file()}
    return load_config(config, copies) if copies else config


def keep_copies(config: RunConfig, folder: RunFolder) -> None:
    for key, source, copy in _files(config, folder):
        if not (folder.has_trained and copy.is_file()):
            policy = _LOADERS[key](source)
            with replacing(copy) as file:
                policy.save(file)


def _files(config: RunConfig, folder: RunFolder) -> Iterator[tuple[str, str, Path]]:
    values = flatten(config.to_dict())
    for key in _LOADERS:
        if isinstance(source := values.get(key), str) and source not in _NOT_FILES:
            yield key, source, folder.path / "inputs" / f"{key.split('.')[1]}.npz"

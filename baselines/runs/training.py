"""Trains a config into a run folder, or continues the run that is there."""

import signal
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.loading import ConfigSource, read_source
from baselines.configs.timetable import announcement
from baselines.configs.upgrade import upgraded_checkpoint
from baselines.runs.building import check_files, new_run
from baselines.runs.loop import drive, save_run
from baselines.runs.publishing import FINISHED, Publisher
from baselines.runs.resuming import check_rules, config_for
from baselines.runs.run import Run
from baselines.runs.tensorboard import TensorBoardLog
from baselines.storage.folder import UNTRAINED_ROLE, RunFolder
from baselines.storage.inputs import keep_copies, with_copies
from econ_env import DivergedError


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM arrived, and the run was saved."""

    def __init__(self, number: signal.Signals, timesteps: int) -> None:
        super().__init__(f"Saved at step {timesteps:,}. Run the same command to continue.")
        self.number = number


class Watcher:
    """Follows a run as it trains. This one only passes warnings on."""

    def say(self, text: str) -> None:
        """Tell the user something that they should know."""

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def progress(self, run: Run) -> None:
        """An update has ended."""


def train(
    config: ConfigSource,
    out: str | Path,
    overrides: Mapping[str, Any] | None = None,
    *,
    from_best: bool = False,
) -> dict[str, Any]:
    """Do what `econ-env train` does, without printing. The same call continues after a stop.

    Args:
        config: A preset's name, a YAML file or a dict.
        out: The run's folder.
        overrides: Values by dotted key, as in `{"env.n_workers": 20}`. None changes nothing.
        from_best: Whether a run goes on from its best checkpoint's networks, and not from its last.

    Returns:
        The run's summary, as `summary.json` holds it.
    """
    resolved = config_for(folder := RunFolder(out), read_source(config, overrides))
    return train_in(folder, resolved, Watcher(), from_best)


def train_in(
    folder: RunFolder, config: RunConfig, watcher: Watcher, from_best: bool = False
) -> dict[str, Any]:
    """`config` is what `config_for` gave for this folder."""
    with _opened(folder, config, watcher, from_best) as (run, played):
        return _train(run, folder, config, Publisher(run, config, played, folder), watcher)


def begin_in(folder: RunFolder, config: RunConfig) -> None:
    """Save a new run at step 0. Its folder then holds all that another machine needs to go on."""
    with _opened(folder, config, Watcher(), from_best=False) as (run, _):
        save_run(run, folder, {"config": config.to_dict()})


@contextmanager
def _opened(
    folder: RunFolder, config: RunConfig, watcher: Watcher, from_best: bool
) -> Iterator[tuple[Run, RunConfig]]:
    """The run where it stands, and its config with the folder's copies of its files."""
    if not (had_trained := folder.has_trained):
        if from_best:
            raise ValueError(f"--from-best needs an earlier run, and {folder.path} holds none")
        check_files(config)  # before the claim, so that a refusal writes nothing
    with folder.claim():
        if folder.has_trained != had_trained:
            raise ValueError(f"another process has just trained in {folder.path}: try again")
        state = folder.load_checkpoint(watcher.warn)
        text, warning = announcement(config)
        watcher.say(text)
        if warning:
            watcher.warn(warning)
        if not had_trained:
            folder.save_config(config)
        keep_copies(config, folder)
        check_rules(folder, played := with_copies(config, folder))
        run = new_run(played)
        if not config.workforce.in_trainer:  # the seed gives a resumed run the same one
            folder.save_policies({UNTRAINED_ROLE: run.best.policies["planner"]})
        if state is not None:
            run.load_state_dict(upgraded_checkpoint(state, played))
            _continue(run, watcher, from_best)
        yield run, played


def _continue(run: Run, watcher: Watcher, from_best: bool) -> None:
    """The same command again goes on from where it stopped, and does not rewind a second time."""
    timesteps, run.rewound = run.trainer.timesteps, run.rewound and from_best
    if from_best and not run.rewound:
        if run.stop_reason:
            raise ValueError(f"the run ended at step {timesteps:,}: raise total_timesteps to go on")
        run.return_to_best()
        best = f"the best checkpoint (step {run.best.timesteps:,})"
        watcher.say(f"Resuming at step {timesteps:,}, with the networks of {best}.")
    elif run.stop_reason:
        watcher.say(f"This run ended at step {timesteps:,}. A larger total_timesteps extends it.")
    else:
        again = " It has already returned to its best checkpoint." if from_best else ""
        watcher.say(f"Resuming from step {timesteps:,}.{again}")


def _train(
    run: Run, folder: RunFolder, config: RunConfig, publisher: Publisher, watcher: Watcher
) -> dict[str, Any]:
    log = TensorBoardLog(folder.path / "tensorboard", run)
    about = {"config": config.to_dict(), **publisher.rules}
    first_step = run.trainer.timesteps

    def on_step() -> None:
        log.update()
        watcher.progress(run)

    def save() -> None:
        save_run(run, folder, about)
        if run.trainer.timesteps == first_step:  # only now, when the checkpoint vouches for it
            folder.save_config(config)
        publisher.refresh()

    try:
        received = drive(run, on_step, save)
    except DivergedError as error:
        publisher.mark("diverged", str(error))
        raise DivergedError(
            f"training diverged: {error}. The last good checkpoint is kept"
        ) from None
    if received:
        publisher.mark("interrupted", received.name)
        raise Interrupted(received, run.trainer.timesteps)
    if config.adapt_steps:
        watcher.say("The workers now adapt to each planner.")
    summary = publisher.publish(FINISHED)
    for complaint in summary["warnings"]:
        watcher.warn(complaint)
    return summary

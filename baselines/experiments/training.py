"""Trains a config into a run folder, or continues the run that is there."""

import pkgutil
import signal
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.configs.algorithms import ALGORITHMS
from baselines.configs.config import RunConfig
from baselines.configs.loading import ConfigSource, load_config, to_yaml
from baselines.configs.timetable import announcement
from baselines.experiments.inputs import keep_copies, with_copies
from baselines.experiments.publishing import FINISHED, Publisher
from baselines.experiments.stored import reconcile
from baselines.runs.files import write_text
from baselines.runs.folder import UNTRAINED_ROLE, RunFolder
from baselines.runs.loop import drive, save_run
from baselines.runs.run import Plan, Run
from baselines.runs.tensorboard import TensorBoardLog
from baselines.runs.trainer import Trainer
from baselines.two_level.fixed_sides import check_sides
from curricula import as_stopper
from econ_env import DivergedError
from econ_env.adapters.batch import PlannerBatch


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
    """Do what `econ-env train` does, quietly, and return the run's summary.

    `config` is a preset's name, a YAML file or a dict. `overrides` maps dotted keys to values.
    """
    return train_in(RunFolder(out), load_config(config, overrides), Watcher(), from_best)


def train_in(
    folder: RunFolder, config: RunConfig, watcher: Watcher, from_best: bool = False
) -> dict[str, Any]:
    if from_best and not folder.holds_run:
        raise ValueError(f"--from-best needs an earlier run, and {folder.path} holds none")
    # Before the claim too, so that a refusal writes nothing.
    _check_files(with_copies(reconcile(folder, config), folder))
    with folder.claim():
        config = reconcile(folder, config)
        state = folder.load_checkpoint(watcher.warn)
        text, warning = announcement(config)
        watcher.say(text)
        if warning:
            watcher.warn(warning)
        run = new_run(with_copies(config, folder))
        untrained = run.best.policies  # the seed gives a resumed run the same ones
        if state is not None:
            run.load_state_dict(state)
            _continue(run, watcher, from_best)
        write_text(folder.config, to_yaml(config.to_dict()))
        keep_copies(config, folder)
        if not config.hyperparameters.plays_workers:
            folder.save_policies({UNTRAINED_ROLE: untrained["planner"]})
        return _train(run, folder, config, watcher)


def _check_files(config: RunConfig) -> None:
    """Raise now if a file that the run needs is missing, or does not fit."""
    if config.hyperparameters.plays_workers:
        check_sides(config)
    elif config.env.get("workers"):
        PlannerBatch(config.env_id, 1, config.env)


def make_trainer(config: RunConfig) -> Trainer:
    return pkgutil.resolve_name(ALGORITHMS[config.algo].trainer)(config)


def new_run(config: RunConfig, scored: bool = True) -> Run:
    settings = config.evaluation
    every = config.first_budget / settings.n_evaluations
    judging = settings.n_episodes, scored, config.keeps_final
    plan = Plan(config.seed, config.total_timesteps, every, *judging)
    return Run(make_trainer(config), plan, as_stopper(config.stopper))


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


def _train(run: Run, folder: RunFolder, config: RunConfig, watcher: Watcher) -> dict[str, Any]:
    log, publisher = (
        TensorBoardLog(folder.path / "tensorboard", run),
        Publisher(run, config, folder),
    )
    about = {"config": config.to_dict(), **publisher.rules}

    def on_step() -> None:
        log.update()
        watcher.progress(run)

    def save() -> None:
        save_run(run, folder, about)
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
        watcher.say(f"The workers now adapt to each planner for {config.adapt_steps:,} steps.")
    summary = publisher.publish(FINISHED)
    for complaint in summary["warnings"]:
        watcher.warn(complaint)
    return summary

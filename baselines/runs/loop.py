"""Drives a run to its end, saving it often enough that a kill costs little."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from baselines.runs.run import Run
from baselines.storage.folder import RunFolder

# A kill may cost a tenth of the run or 60 s. These leave room for the save itself.
_SHARE_BETWEEN_SAVES, _SECONDS_BETWEEN_SAVES = 0.09, 45


def drive(run: Run, on_step: Callable[[], None], save: Callable[[], None]) -> signal.Signals | None:
    """Train until the run stops or a signal asks it to. Returns that signal."""
    trainer = run.trainer
    with _deferred_signals() as received:
        save()
        while not (run.stop_reason or received):
            last_step = trainer.timesteps + _SHARE_BETWEEN_SAVES * run.plan.budget
            deadline = time.monotonic() + _SECONDS_BETWEEN_SAVES
            while True:
                run.step()
                on_step()
                due = trainer.timesteps + trainer.steps_per_update > last_step
                if due or run.stop_reason or received or time.monotonic() > deadline:
                    break
            save()
    return received[0] if received else None


def save_run(run: Run, folder: RunFolder, about: Mapping[str, Any]) -> None:
    """The checkpoint goes first, with what is said `about` it: resuming rewrites the rest."""
    folder.save_checkpoint(run.trainer.timesteps, run.state_dict() | dict(about))
    for policies, latest in ((run.best.policies, False), (run.trainer.policies(), True)):
        planner = policies.get("planner")
        capped = {"planner": replace(planner, cap_reached=run.trainer.tax_cap)} if planner else {}
        folder.save_policies({**policies, **capped}, latest)
    folder.save_metrics(run.history)


@contextmanager
def _deferred_signals() -> Iterator[list[signal.Signals]]:
    """Note Ctrl-C and SIGTERM instead of dying, since only a whole update can be saved."""
    received: list[signal.Signals] = []
    in_charge = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, _: received.append(signal.Signals(number)))
        for number in ((signal.SIGINT, signal.SIGTERM) if in_charge else ())
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

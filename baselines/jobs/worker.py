"""What a Dask worker does with a job."""

import importlib
import multiprocessing
import os
import pickle
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from baselines.jobs import uploads
from baselines.jobs.packing import JobError, Outcome, PackedJob
from baselines.jobs.processes import in_processes


def work(job: PackedJob, modules: uploads.Modules, plugin_modules: list[str]) -> bytes:
    """Run `job` with the user's `modules` and plug-ins, and return its pickled `Outcome`.

    The job gets a process of its own. A worker's threads would share random generators and
    modules, and Dask cannot stop a thread.
    """
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    multiprocessing.current_process().daemon = False  # or a nanny's worker may start no process
    # A nanny sets this, so that freed memory goes back to the system at once. That slows training.
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
    outcome: Outcome = JobError("it was cancelled")
    with tempfile.TemporaryDirectory() as folder:
        run = partial(_run, job, modules, plugin_modules, Path(folder))
        with closing(in_processes([run], 1)) as ticks:
            for ended in ticks:
                outcome = ended.get(0, outcome)
                if task.state == "cancelled":  # the command that sent it has stopped
                    break
    return pickle.dumps(outcome)


def _run(
    job: PackedJob, modules: uploads.Modules, plugin_modules: list[str], folder: Path
) -> bytes:
    """Run `job` in its own process. The worker removes `folder`, even if this is killed."""
    tempfile.tempdir = str(folder)
    uploads.put_first(modules, folder / "modules")
    for name in plugin_modules:  # by name, since their paths are another machine's
        importlib.import_module(name)
    return replace(job, plugins=[])()

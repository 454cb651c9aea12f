"""Packs a job for another process, with the plug-ins and registrations that it may need.

No module of `jobs` imports `econ_env` as it loads. That import loads the installed plug-ins, and on
a cluster the user's files must be in place first.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType

import cloudpickle

from baselines.jobs import script


class JobError(ValueError):
    """Why a job has no result."""


Outcome = bytes | JobError  # a job's pickled result, or why it has none


@dataclass(frozen=True)
class PackedJob:
    """A job as plain data. Calling it runs the job, in a process that need know nothing of it."""

    job: bytes
    plugins: list[str]
    registrations: list[bytes]

    def __call__(self) -> bytes:
        from econ_env.adapters import pickled_calls
        from econ_env.extending import plugins

        for plugin in self.plugins:  # first, since the job may hold their classes
            plugins.load(plugin)
        job = pickle.loads(self.job)
        pickled_calls.unpack(self.registrations)  # second, so that no import overwrites them
        return cloudpickle.dumps(job())


def pack(jobs: Sequence[Callable[[], object]]) -> list[PackedJob]:
    """Pickle the jobs with cloudpickle, which lets a closure or a script's function travel."""
    from econ_env.extending import plugins, registrations

    unfinished = script.unfinished_modules()
    with _pickled_by_value(unfinished):
        registered = registrations.pack(unfinished)
        try:
            pickles = [cloudpickle.dumps(job) for job in jobs]
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"this job cannot be sent to another process: {error}") from None
    return [PackedJob(each, list(plugins.loaded), registered) for each in pickles]


@contextmanager
def _pickled_by_value(modules: Sequence[ModuleType]) -> Iterator[None]:
    """Have the code of `modules` travel inside the pickles, so that no process imports them."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [module for module in modules if module.__name__ not in already]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)

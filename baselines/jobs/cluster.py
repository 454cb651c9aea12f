"""Hands jobs to Dask's distributed scheduler. Its workers need econ-env, and no shared disk."""

import asyncio
import inspect
import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from baselines.jobs import installation, uploads, worker
from baselines.jobs.packing import JobError, Outcome, PackedJob
from baselines.jobs.processes import TICK_SECONDS, Ticks

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE = 5  # seconds for the scheduler to answer


def check_scheduler(address: str) -> None:
    """Refuse an `address` at which no scheduler answers, or whose workers have other code."""
    _greet(address)
    compare = _as_text(installation.difference, installation.describe())
    with _connected(address) as client:
        differences = client.run(compare, on_error="ignore")  # as of a worker that has just left
    for difference in differences.values():
        _refuse_if(difference, address)
    if not differences:
        warnings.warn(f"{address} has no workers yet: the jobs wait for some", stacklevel=1)


def on_cluster(jobs: Sequence[PackedJob], address: str) -> Ticks:
    """Run `jobs` on the workers at `address`, and yield the new outcomes at every tick.

    Call `check_scheduler` first. A worker that joins later is checked when it gets a job. Dask
    gives the job of a worker that dies to another. Closing this cancels the jobs.
    """
    from econ_env.extending import plugins

    expected = installation.describe()
    modules = uploads.collect(jobs)
    plugin_modules = list(plugins.loaded.values())
    with _connected(address) as client:
        left = {}
        for index, job in enumerate(jobs):
            work = pickle.dumps(partial(worker.work, job, modules, plugin_modules))
            task = _as_text(installation.run_if_same, expected, work)
            with warnings.catch_warnings(action="ignore"):  # that the job is large
                left[client.submit(task, key=f"econ-env-{uuid.uuid4().hex}")] = index
        while left:
            time.sleep(TICK_SECONDS)
            ended = [future for future in left if future.done()]
            for future in ended:  # one at a time, so that a refusal loses none before it
                yield {left.pop(future): _outcome_of(future, address)}
            if not ended:
                yield {}


def _as_text(function: Callable[..., object], *arguments: object) -> Callable[[], object]:
    """A call to a function of `installation` that any Python can unpickle, with or without us.

    It runs that module's source, and then calls the function that this has defined.
    """
    names = {"source": inspect.getsource(installation), "arguments": arguments}
    return partial(eval, f"exec(source) or {function.__name__}(*arguments)", names)


def _outcome_of(future: "Future", address: str) -> Outcome:
    if future.status == "error":  # Dask's own, such as that of a job whose workers kept dying
        error = future.exception()
        return JobError(f"{type(error).__name__}: {error}")
    difference, outcome = future.result()
    _refuse_if(difference, address)
    return pickle.loads(outcome)


def _refuse_if(difference: str, address: str) -> None:
    if difference:
        raise ValueError(
            f"a worker of {address} cannot run these jobs: {difference}. Install the same Python "
            "and the same commit of econ-env on every machine, and restart the workers"
        )


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    """A client of the scheduler. When it closes, the scheduler cancels its jobs."""
    import distributed

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs tracebacks
    try:
        with distributed.Client(address, timeout=_PATIENCE, set_as_default=False) as client:
            yield client
    except (CancelledError, OSError):
        raise ValueError(
            f"the scheduler at {address} has gone. What had finished is kept: start it again, and "
            "run the same command"
        ) from None


def _greet(address: str) -> None:
    """Check that a scheduler answers. Dask's client would wait for ever on a silent port."""
    try:
        import distributed
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'econ-env[dask]'") from None

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        call = distributed.connect(address, timeout=_PATIENCE, **security)
        connection = await asyncio.wait_for(call, _PATIENCE)
        await connection.close()

    try:
        with ThreadPoolExecutor(1) as thread:  # since a notebook's own thread has a running loop
            thread.submit(asyncio.run, greet()).result()
    except Exception as error:  # whatever else listens there, or is wrong with the address
        cause = "" if isinstance(error, TimeoutError) else f" ({error!s:.200})"
        raise ValueError(
            f"no Dask scheduler answers at {address}{cause}. Start one with `dask scheduler`, and "
            "give the address that it prints, such as tcp://127.0.0.1:8786"
        ) from None

"""Hands jobs to Dask's distributed scheduler. Its workers need econ-env, and no shared disk."""

import asyncio
import logging
import multiprocessing
import os
import sys
import sysconfig
import tempfile
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from baselines.jobs.processes import (
    THREAD_LIMITS,
    TICK_SECONDS,
    Job,
    JobError,
    Ticks,
    attempt,
    in_processes,
    packed,
)
from econ_env.extending import plugins

_PATIENCE = 5  # seconds for the scheduler to answer
_NOT_SENT = ("__main__", "__mp_main__", "baselines", "curricula", "econ_env")


class _Code(NamedTuple):
    """What a worker needs of the user's own code."""

    files: dict[str, bytes]  # by their path from a folder on `sys.path`
    plugins: list[str]  # such paths, or the names of modules
    version: str  # of econ-env

    @classmethod
    def imported(cls) -> "_Code":
        files = {}
        for name, module in list(sys.modules.items()):
            file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
            if name.partition(".")[0] not in _NOT_SENT and _is_users(file):
                ending = "/__init__.py" if file.name == "__init__.py" else ".py"
                files[name.replace(".", "/") + ending] = file.read_bytes()
        paths = [Path(each) for each in plugins.loaded]
        files |= {path.name: path.read_bytes() for path in paths if path.is_file()}
        return cls(files, [path.name for path in paths], version("econ-env"))


def on_cluster(jobs: Sequence[Job], address: str) -> Ticks:
    """Call `check_scheduler` first. Dask gives the job of a worker that dies to another."""
    import distributed

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs tracebacks
    with distributed.Client(address, timeout=_PATIENCE, set_as_default=False) as client:
        if not client.nthreads():
            warnings.warn(f"{address} has no workers yet: the jobs wait for some", stacklevel=1)
        code = _Code.imported()
        with warnings.catch_warnings(action="ignore"):  # that the jobs are large
            left = {
                client.submit(_run_on_worker, code, packed(job), pure=False): i
                for i, job in enumerate(jobs)
            }
        while left:
            time.sleep(TICK_SECONDS)
            try:
                results = {left.pop(each): _result_of(each) for each in list(left) if each.done()}
            except (CancelledError, OSError):
                raise ValueError(
                    f"the scheduler at {address} has gone. What had finished is kept: start it "
                    "again, and run the same command"
                ) from None
            yield results


def check_scheduler(address: str) -> None:
    """Dask's own client would wait for ever on a port that accepts and says nothing."""
    try:
        import distributed
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'econ-env[dask]'") from None

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        call = distributed.connect(address, timeout=_PATIENCE, **security)
        await (await asyncio.wait_for(call, _PATIENCE)).close()

    try:
        with ThreadPoolExecutor(1) as thread:  # since a notebook's own thread has a running loop
            thread.submit(asyncio.run, greet()).result()
    except Exception as error:  # whatever else listens there, or is wrong with the address
        cause = "" if isinstance(error, TimeoutError) else f" ({error!s:.200})"
        raise ValueError(
            f"no Dask scheduler answers at {address}{cause}. Start one with `dask scheduler`, and "
            "give the address that it prints, such as tcp://127.0.0.1:8786"
        ) from None


def _result_of(future: Any) -> Any:
    """An error here is Dask's, such as that of a job whose workers kept dying."""
    if future.status == "error":
        return JobError(f"{type(error := future.exception()).__name__}: {error}")
    return future.result()


def _is_users(file: Path) -> bool:
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    is_pythons = file.is_relative_to(sysconfig.get_path("stdlib"))
    return file.suffix == ".py" and not (is_installed or is_pythons) and file.is_file()


def _run_on_worker(code: _Code, job: bytes) -> Any:
    """A worker's threads would share random generators and plug-ins, so a job gets a process."""
    if (own := version("econ-env")) != code.version:
        return JobError(f"a worker has econ-env {own}: install {code.version} there")
    multiprocessing.current_process().daemon = False  # or it may start none
    os.environ.update(dict.fromkeys(set(THREAD_LIMITS) - set(os.environ), "1"))
    with tempfile.TemporaryDirectory() as folder:
        work = partial(_run_with_code, Path(folder), code, job)
        (result,) = (r for ended in in_processes([work], 1) for r in ended.values())
    return result


def _run_with_code(folder: Path, code: _Code, job: bytes) -> Any:
    for name, text in code.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
    sys.path.append(str(folder))
    for name in code.plugins:
        plugins.load(str(folder / name) if name in code.files else name)
    return attempt(job)

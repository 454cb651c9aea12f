"""How the benchmarks measure."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any


def fastest(work: Callable[[], object], n_tries: int = 5) -> float:
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(n_tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_in_turns(*speeds: Callable[[], Any], n_rounds: int = 10) -> list[Any]:
    """The highest result of each measurement. They take turns, because a machine's speed drifts."""
    rounds = [[speed() for speed in speeds] for _ in range(n_rounds)]
    return [max(results) for results in zip(*rounds, strict=True)]


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def cold_seconds(code: str) -> float:
    """The time of a new process that runs `code` and has to compile every kernel."""
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, "-c", code], os.environ | {"NUMBA_CACHE_DIR": cache}
        return fastest(lambda: subprocess.run(command, env=env, check=True), n_tries=1)


def peak_megabytes(code: str) -> float:
    """The peak resident memory of a new process that runs `code`."""
    # The launcher is small, because a child inherits the peak of the process that forked it.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(output(sys.executable, "-c", launcher, sys.executable, "-c", code).split()[-1])
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6

"""How long whole commands take: `python -m benchmarks.runs install|saving|suite|tuning`."""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from baselines import train, tune_schedule
from baselines.configs.loading import ConfigSource
from baselines.runs.loop import drive
from benchmarks.timing import best_in_turns, fastest

ROOT, N_TRIALS = Path(__file__).parents[1], 12
STUDY = f"tune maskable-ppo --trials {N_TRIALS} --set total_timesteps=64000"
SUITE = "suite ppo --tasks dynamic --seeds 4"


def saving(config: ConfigSource, out: Path) -> tuple[float, list[float]]:
    """The seconds of a whole run, and of each checkpoint with its summary and report."""
    seconds = []

    def drive_with_timed_saves(run, on_step, save):
        return drive(run, on_step, lambda: seconds.append(fastest(save, n_tries=1)))

    with patch("baselines.runs.training.drive", drive_with_timed_saves):
        return fastest(lambda: train(config, out), n_tries=1), seconds


def seconds_of(*command: object) -> float:
    return fastest(lambda: subprocess.run(list(map(str, command)), check=True), n_tries=1)


def install(out: Path) -> None:
    """From nothing to a trained planner with its report, so every kernel has to be compiled."""
    pip, pins = out / "bin/pip", ("--constraint", ROOT / "constraints.txt")
    installing = seconds_of(sys.executable, "-m", "venv", out)
    installing += seconds_of(pip, "install", "--quiet", *pins, f"git+{ROOT.as_uri()}")
    training = seconds_of(out / "bin/econ-env", "train", "maskable-ppo", "--out", out / "run")
    print(f"installing {installing:.0f} s, and the first training {training:.0f} s")


def in_one_and_two_processes(words: str, out: Path, n_rounds: int = 1) -> float:
    """The whole command, from the start of Python to the report. Returns the seconds of one."""
    command = sys.executable, "-m", "baselines.cli", *words.split()

    def speed(n_processes: int) -> float:
        folder = tempfile.mkdtemp(dir=out)
        return 1 / seconds_of(*command, "--out", folder, "--processes", n_processes)

    best = best_in_turns(partial(speed, 1), partial(speed, 2), n_rounds=n_rounds)
    one, two = (1 / each for each in best)
    print(f"one process {one:.0f} s, two {two:.0f} s: {one / two:.2f} times as fast")
    return one


def tuning(out: Path) -> None:
    one = in_one_and_two_processes(STUDY, out)
    # The same study around a training function that takes no time is all overhead.
    curve, start = [(step, 0.0) for step in range(26)], time.perf_counter()
    tune_schedule(lambda schedule, seed: curve, out / "idle", N_TRIALS, n_processes=1)
    idle = time.perf_counter() - start
    print(f"the tuner alone {idle:.1f} s: {idle / (one - idle):.1%} of the training time")


def checkpoints(out: Path) -> None:
    for name in ("maskable-ppo", "sac"):
        total, saves = saving(name, out / name)
        print(f"{name}: {total:.0f} s, of which {len(saves)} saves took {sum(saves) / total:.1%}")


CASES = {
    "install": install,
    "saving": checkpoints,
    "suite": partial(in_one_and_two_processes, SUITE, n_rounds=3),
    "tuning": tuning,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    with tempfile.TemporaryDirectory() as folder:
        CASES[parser.parse_args().case](Path(folder))

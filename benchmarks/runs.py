"""What checkpoints and the tuner cost: `python -m benchmarks.runs saving|tuning`."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from baselines import train, tune_schedule
from baselines.configs.loading import ConfigSource
from baselines.runs.loop import drive
from benchmarks.timing import fastest

STUDY_STEPS, N_TRIALS = 64_000, 12


def saving(config: ConfigSource, out: Path) -> tuple[float, list[float]]:
    """The seconds of a whole run, and of each checkpoint with its summary and report."""
    seconds = []

    def drive_with_timed_saves(run, on_step, save):
        return drive(run, on_step, lambda: seconds.append(fastest(save, n_tries=1)))

    with patch("baselines.runs.training.drive", drive_with_timed_saves):
        return fastest(lambda: train(config, out), n_tries=1), seconds


def study_seconds(out: Path, n_processes: int) -> float:
    """The whole command, from the start of Python to the report."""
    command = [sys.executable, "-m", "baselines.cli", "tune", "maskable-ppo", "--out", out]
    options = ["--trials", N_TRIALS, "--set", f"total_timesteps={STUDY_STEPS}"]
    words = list(map(str, [*command, *options, "--processes", n_processes]))
    return fastest(lambda: subprocess.run(words, check=True), n_tries=1)


def tuning(out: Path) -> None:
    one, two = (study_seconds(out / str(n), n) for n in (1, 2))
    print(f"one process {one:.0f} s, two {two:.0f} s: {one / two:.2f} times as fast")
    # The same study around a training function that takes no time is all overhead.
    curve, start = [(step, 0.0) for step in range(26)], time.perf_counter()
    tune_schedule(lambda schedule, seed: curve, out / "idle", N_TRIALS, n_processes=1)
    idle = time.perf_counter() - start
    print(f"the tuner alone {idle:.1f} s: {idle / (one - idle):.1%} of the training time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["saving", "tuning"])
    parser.add_argument("presets", nargs="*", default=["maskable-ppo", "sac"], help="for saving")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "tuning":
            tuning(Path(folder))
        else:
            for name in arguments.presets:
                total, saves = saving(name, Path(folder, name))
                share = sum(saves) / total
                print(f"{name}: {total:.0f} s, of which {len(saves)} saves took {share:.1%}")

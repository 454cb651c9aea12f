"""What checkpoints and the tuner cost: `python -m benchmarks.runs saving|tuning`."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from baselines import train, tune_schedule
from baselines.runs import loop

STUDY_STEPS, N_TRIALS = 64_000, 12


def saving(preset: str, out: Path) -> None:
    """Time a whole run, and within it the writing of checkpoints and what is derived from them."""
    seconds, save = [], loop.save

    def timed_save(*arguments) -> None:
        start = time.perf_counter()
        save(*arguments)
        seconds.append(time.perf_counter() - start)

    loop.save, start = timed_save, time.perf_counter()
    train(preset, out / preset)
    loop.save, total = save, time.perf_counter() - start
    print(f"{preset}: {total:.0f} s, of which {len(seconds)} saves took {sum(seconds) / total:.1%}")


def study_seconds(out: Path, n_processes: int) -> float:
    """The whole command, from the start of Python to the report."""
    command = [sys.executable, "-m", "baselines.cli", "tune", "maskable-ppo", "--out", out]
    options = ["--trials", N_TRIALS, "--set", f"total_timesteps={STUDY_STEPS}"]
    start = time.perf_counter()
    subprocess.run(list(map(str, [*command, *options, "--processes", n_processes])), check=True)
    return time.perf_counter() - start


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
                saving(name, Path(folder))

"""Keeps a study's results in a CSV file as they come, so that its command goes on after a stop."""

import csv
from pathlib import Path

import torch

PUBLISHED = Path(__file__).parent / "published"


def run(trials, measure, out):
    """Add a row to `out` for each trial that it lacks: the trial's fields, and what is measured."""
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)  # which only costs time
    out.parent.mkdir(parents=True, exist_ok=True)
    for trial in trials:
        settings = {name: str(value) for name, value in trial._asdict().items()}
        if any(row.items() >= settings.items() for row in read(out)):
            continue
        row = settings | measure(trial)
        print(*row.values(), sep=", ", flush=True)
        with out.open("a", newline="") as file:
            writer = csv.DictWriter(file, list(row), lineterminator="\n")
            if file.tell() == 0:
                writer.writeheader()
            writer.writerow(row)


def read(path):
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []

"""The simulators' speed and memory, beside the peer in one run. This is `make bench`."""

import argparse
import csv
from pathlib import Path

from benchmarks import labor, world


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python that has ai-economist 1.7.1")
    parser.add_argument("--out", type=Path, default=Path("runs/speed.csv"))
    options = parser.parse_args()
    rows = [("case", "measured")]
    for economy in (labor, world):
        for case, measured in economy.measure(options.peer):
            print(f"{case:<52} {measured}", flush=True)
            rows.append((case, measured))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with options.out.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()

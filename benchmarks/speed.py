"""The simulators' speed and memory, beside the peer in one run. This is `make bench`."""

import argparse
from pathlib import Path

from baselines.storage.files import as_csv, write_text
from benchmarks import labor, world


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python that has ai-economist 1.7.1")
    parser.add_argument("--out", type=Path, default=Path("runs/speed.csv"))
    options = parser.parse_args()
    rows = []
    for economy in (labor, world):
        for case, measured in economy.measure(options.peer):
            print(f"{case:<52} {measured}", flush=True)
            rows.append({"case": case, "measured": measured})
    write_text(options.out, as_csv(rows))


if __name__ == "__main__":
    main()

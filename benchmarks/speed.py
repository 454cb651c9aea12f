"""The simulators' speed and memory, beside the peer in one run. This is `make bench`."""

import argparse

from benchmarks import labor, world

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a Python that has ai-economist 1.7.1")
    peer = parser.parse_args().peer
    print("| case | measured |\n|---|---|")
    for economy in (labor, world):
        for row in economy.measure(peer):
            print("|", " | ".join(row), "|", flush=True)

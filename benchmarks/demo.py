"""Trains stock PPO over workers who learn, with the mask open and under a gate, one core each."""

import argparse
import secrets
from pathlib import Path

from baselines.cli import terminal
from baselines.reports.page import save_picture
from baselines.reports.tables import Table
from benchmarks.annealing.design import GATE, GATED, OPEN
from benchmarks.annealing.report import curve_panels
from benchmarks.annealing.trials import Trial
from benchmarks.results import Results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/annealing-demo"))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="else a new one")
    parser.add_argument("--steps", type=int, default=64_000)
    options = parser.parse_args()
    arms = {
        name: Trial("world", "ppo", schedule, options.seed, options.steps)
        for name, schedule in ((OPEN, None), (GATED, GATE))
    }
    print(f"Training two economies from nothing, with seed {options.seed}. It takes a few minutes.")
    results = Results(options.out / "trials.jsonl")
    results.finish(arms.values())
    found = {name: results.of([trial]) for name, trial in arms.items()}
    rows = [
        [
            name,
            f"{r['welfare']:.1f}",
            f"{r['productivity']:,.0f}",
            f"{r['mean_rate']:.0%}",
            f"{r['cap']:.0%}",
        ]
        for name, (r,) in found.items()
    ]
    caption = (
        "Each planner is scored after the workers have adapted to it. Higher welfare is better."
    )
    terminal.show(Table(["arm", "welfare", "output", "mean rate", "final cap"], rows, 0, caption))
    save_picture(options.out / "demo.png", curve_panels(found, options.steps))
    print(f"Picture: {options.out / 'demo.png'}")


if __name__ == "__main__":
    main()

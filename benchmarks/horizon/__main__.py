"""How should an episode end, for a planner whose task has no end?

    python -m benchmarks.horizon --out runs/horizon

Each set-up tries the same hyperparameters on one seed, and trains its best on ten fresh seeds. Both
steps judge by episodes ten times as long as those of training. The same command continues.
"""

import numpy as np

from benchmarks.horizon.trials import (
    SETUPS,
    SPACES,
    STRETCH,
    HorizonTrial,
    best_flat_returns,
    candidates,
)
from benchmarks.results import Results, seeded
from benchmarks.studies import (
    AUDIT,
    markdown_table,
    mean_and_interval,
    mean_and_spread,
    options_parser,
)

_TUNING_SEEDS, _SEEDS = range(1), range(100, 110)


def study(preset: str, results: Results, scale: float) -> None:
    searches = [candidates(preset, setup, scale) for setup in SETUPS]
    results.finish(seeded([trial for search in searches for trial in search], _TUNING_SEEDS))
    arms = [results.best(search, _TUNING_SEEDS) for search in searches]
    results.finish(seeded(arms, _SEEDS))
    print(f"\n{preset}, seeds {_SEEDS[0]} to {_SEEDS[-1]}\n{_table(arms, results)}")
    print("the best flat rate: {:.3f} and {:.2f}".format(*best_flat_returns(preset)))
    for arm in arms:
        print(f"{arm.setup}: {arm.hyperparameters}")


def _table(arms: list[HorizonTrial], results: Results) -> str:
    def values(arm: HorizonTrial, key: str) -> list[float]:
        return [each[key] for each in results.of(seeded([arm], _SEEDS))]

    def lead(arm: HorizonTrial) -> str:
        gaps = np.subtract(values(arm, "return"), values(arms[0], "return")).tolist()
        return "" if arm is arms[0] else mean_and_interval(gaps, 2)

    audit = [name for name in AUDIT if name in results.of(seeded(arms, _SEEDS))[0]]
    rows = [
        [
            arm.setup,
            mean_and_spread(values(arm, "short_return"), 3),
            mean_and_spread(values(arm, "return"), 2),
            lead(arm),
            mean_and_interval(values(arm, "rise"), 3),
            *(mean_and_spread(values(arm, name), 1) for name in audit),
        ]
        for arm in arms
    ]
    long = [f"return, {STRETCH} times as long", f"less that of {arms[0].setup}"]
    return markdown_table(["set-up", "return", *long, "last rate less middle rate", *audit], rows)


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--preset", nargs="+", choices=SPACES, default=list(SPACES))
    options = parser.parse_args()
    results = Results(options.out / "trials.jsonl")
    for preset in options.preset:
        study(preset, results, options.scale)


if __name__ == "__main__":
    main()

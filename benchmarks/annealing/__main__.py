"""When does annealing help a planner whose workers learn?

    python -m benchmarks.annealing --out runs/annealing

For each economy it searches for a flat rate, and then trains every arm on ten fresh seeds. The same
command continues.
"""

from benchmarks.annealing.design import N_STEPS, PARTS, SEEDS, Part
from benchmarks.annealing.report import report
from benchmarks.annealing.trials import ECONOMIES
from benchmarks.results import Results, seeded
from benchmarks.studies import options_parser


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--economy", nargs="+", choices=ECONOMIES, default=list(ECONOMIES))
    parser.add_argument("--report-only", action="store_true", help="of the finished trials")
    options = parser.parse_args()
    results, n_steps = Results(options.out / "trials.jsonl"), round(N_STEPS * options.scale)
    for part in (Part(*each, n_steps) for each in PARTS if each[0] in options.economy):
        if not options.report_only:
            results.finish(seeded(part.flat_rates(), part.tuning_seeds))
            results.finish(seeded(list(part.arms(results).values()), SEEDS))
        report(part, results, options.out)


if __name__ == "__main__":
    main()

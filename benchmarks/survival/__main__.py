"""Does the AI Economist's gain survive adaptation?

    python -m benchmarks.survival --out runs/survival

Each seed trains one first phase, and from it the planners. Workers then adapt to those planners
and to the baselines, which a search has chosen on another seed. The same command continues.
"""

from benchmarks.results import Results, seeded
from benchmarks.studies import options_parser
from benchmarks.survival import design
from benchmarks.survival.paper import PaperRecipe
from benchmarks.survival.report import report
from benchmarks.survival.trials import FirstPhase

_PARTS = (*design.CONTESTS, "paper")


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--part", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--report-only", action="store_true", help="of the finished trials")
    options = parser.parse_args()
    out, scale = options.out, options.scale
    results, work = Results(out / "trials.jsonl"), out / "runs"
    for part in () if options.report_only else options.part:
        if part == "paper":
            results.finish(seeded([PaperRecipe(scale=scale)], design.PAPER_SEEDS), work)
        else:
            firsts = seeded([FirstPhase(scale=scale)], design.SEEDS)
            results.finish([design.search(scale), *firsts], work)
            results.finish(seeded([design.contests(results, scale)[part]], design.SEEDS), work)
    report(results, scale, out)


if __name__ == "__main__":
    main()

"""Does the AI Economist's gain survive adaptation?

    python -m benchmarks.survival --out runs/survival

Each seed trains one first phase, and from it a planner for each objective. Workers then adapt to
those planners and to the baselines, from that first phase. The first seed also searches for the
best flat rate and Saez elasticity, and trains the paper's recipe. The same command continues.
"""

from pathlib import Path
from typing import Any

import numpy as np

from baselines.configs.loading import load_config
from baselines.experiments import ranking
from baselines.experiments.adaptation import Adapted, Terms, adapt
from baselines.experiments.judging import PLANNER
from baselines.reports.adaptation_report import write_adaptation_report
from baselines.runs.folder import RunFolder
from benchmarks.studies import (
    markdown_table,
    mean_and_interval,
    mean_and_spread,
    options_parser,
    train_all,
)

PRESET, PAPER_PRESET = "world-two-level", "world-paper-recipe"
ROUND = 38_400
OBJECTIVES = ("inverse_income_utility", "equality_productivity")
PAPER = "Paper's recipe"


def first_phase(seed: int, scale: float) -> dict[str, Any]:
    """The preset's first phase, as a run of its own."""
    preset = load_config(PRESET)
    config = preset.to_dict() | {"seed": seed, "curriculum": {"clock": "progress"}}
    config["total_timesteps"] = round(preset.planner_starts_at * scale)
    config["hyperparameters"] |= {"planner": {}, "random_share": 0}
    config["hyperparameters"]["first_phase"]["share"] = 1
    return config


def second_phase(seed: int, scale: float, objective: str, start: Path) -> dict[str, Any]:
    name = PRESET if objective == OBJECTIVES[0] else "world-two-level-equality"
    preset = load_config(name)
    changes = {
        "seed": seed,
        "total_timesteps": round((preset.total_timesteps - preset.planner_starts_at) * scale),
        "hyperparameters.first_phase.share": 0,
        "hyperparameters.workers.start": str(start),
    }
    return load_config(preset, changes).to_dict()


def train_planners(out: Path, seeds: list[int], scale: float) -> None:
    paper = load_config(PAPER_PRESET)
    small = {"seed": seeds[0], "total_timesteps": round(paper.total_timesteps * scale)}
    firsts = {out / f"first-{seed}": first_phase(seed, scale) for seed in seeds}
    train_all(firsts | {out / PAPER_PRESET: load_config(paper, small).to_dict()})
    seconds = {
        out / f"{objective}-{seed}": second_phase(seed, scale, objective, out / f"first-{seed}")
        for objective in OBJECTIVES
        for seed in seeds
    }
    train_all(seconds)


def adapt_workers(out: Path, seeds: list[int], scale: float) -> list[list[Adapted]]:
    """For each seed, the results of our planners in the order of `OBJECTIVES`, then the rivals'."""
    searched = ranking.baselines(load_config(PRESET), ranking.FLAT_RATES, ranking.ELASTICITIES)
    rivals, results = [ranking.planner_of(RunFolder(out / PAPER_PRESET), PAPER), *searched], []
    for seed in seeds:
        start = out / f"first-{seed}"
        ours = [ranking.planner_of(RunFolder(out / f"{k}-{seed}"), k) for k in OBJECTIVES]
        terms = Terms(load_config(start), start, round(ROUND * scale), 1, 200)
        results.append(adapt([*ours, *rivals], terms, out / "adaptation"))
        chosen = [r.contender for k in OBJECTIVES for r in ranking.finalists(results[0], k)]
        rivals = [each for each in searched if each in chosen]
    return results


def table(out: Path, seeds: list[int], results: list[list[Adapted]], objective: str) -> str:
    """The planners for one objective, each over the seeds that it played."""
    digits, rows = int(objective == OBJECTIVES[0]), []
    names = [r.contender.name for r in ranking.finalists(results[0], objective)]
    ours = [each[OBJECTIVES.index(objective)].after[objective].mean() for each in results]
    for name in (name for name in names if name == objective or name not in OBJECTIVES):
        own = [r for each in results for r in each if r.contender.name == name]
        runs = {objective: [f"{objective}-{seed}" for seed in seeds], PAPER: [PAPER_PRESET]}
        trained = [_final_value(out / run, objective) for run in runs.get(name, [])]
        after = np.array([r.after[objective].mean() for r in own])
        lead = ours[: len(after)] - after
        rows.append(
            [
                PLANNER if name == objective else name,
                mean_and_spread(trained, digits) if trained else "",
                mean_and_spread([r.before[objective].mean() for r in own], digits),
                mean_and_spread(after.tolist(), digits),
                mean_and_spread([r.after["productivity"].mean() for r in own], 0),
                mean_and_spread([r.after["equality"].mean() for r in own], 2),
                "" if name == objective else mean_and_interval(lead.tolist(), digits),
                f"{sum(r.is_flat for r in own)} of {len(own)}",
            ]
        )
    header = ["planner", "end of training", "before adaptation", "after", "productivity"]
    return markdown_table([*header, "equality", "our lead", "flat"], rows)


def _final_value(run: Path, objective: str) -> float:
    row = RunFolder(run).read_summary()["final"]["planners"][0]
    if objective == "equality_productivity":
        return row["product"]
    return row["objectives"].get(objective, row)["welfare"]


def main() -> None:
    options = options_parser(__doc__).parse_args()
    out, seeds = options.out, [100, 101, 102]
    train_planners(out, seeds, options.scale)
    results = adapt_workers(out, seeds, options.scale)
    firsts = [RunFolder(out / f"first-{seed}").read_summary() for seed in seeds]
    print("Untaxed productivity after the first phase:", [round(s["productivity"]) for s in firsts])
    for i, objective in enumerate(OBJECTIVES):
        print(f"\n{objective}\n\n{table(out, seeds, results, objective)}")
        ours = results[0][i]._replace(contender=results[0][i].contender._replace(name=PLANNER))
        ranked = ranking.ranked([ours, *results[0][len(OBJECTIVES) :]], objective)
        write_adaptation_report(ranked, out / objective, f"Seed {seeds[0]}, after adaptation")


if __name__ == "__main__":
    main()

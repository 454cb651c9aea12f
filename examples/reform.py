"""A tax reform for US wage earners, from the survey file to the table: see docs/reform.md.

    pip install --no-deps taxcalc==6.8.0
    python examples/reform.py --out runs/reform

The file is the Current Population Survey as the Policy Simulation Library's Tax-Calculator ships
it. Any file with the columns e00200p (wages in dollars), s006 (weights) and age_head will do.
"""

import argparse
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

import baselines
import econ_env
from baselines.cli.calibrate import fit_table
from baselines.cli.terminal import say, show
from baselines.reports.tables import Number, Table, save_table
from baselines.surveys.survey import read_survey
from econ_env.economics.brackets import US_CUTOFFS, Floats, bracket_labels

ELASTICITY, ELASTICITY_OF_THE_POOR = 0.25, 0.05
POOR, WELL_OFF, TOP = US_CUTOFFS[2:5]  # in thousands of dollars
ECONOMY = {"rate_min": -0.5, "income_floor": 1}  # the floor is a thousand dollars
REVENUE = ("mechanical_revenue", "behavioral_revenue", "deadweight_loss")
SHOWN = ("Status quo", "Optimum", "Learned", "Saez")


def installed_file() -> Path:
    if (found := importlib.util.find_spec("taxcalc")) is None or found.origin is None:
        raise SystemExit("Run `pip install --no-deps taxcalc==6.8.0` first, or give --file.")
    return Path(found.origin).with_name("cps.csv.gz")


def read_wages(file: Path) -> tuple[Floats, Floats]:
    """In thousands, with their weights, at the ages when few study and few have retired."""
    survey = read_survey(file, "e00200p", "s006", others=["age_head"])
    assert survey.weights is not None
    kept = (survey.others["age_head"] >= 25) & (survey.others["age_head"] <= 54)
    return survey.incomes[kept] / 1000, survey.weights[kept]


def responses(wages: Floats) -> dict[str, dict[str, Any]]:
    """Three assumptions about how people respond to a tax."""
    jobs = {"participation_elasticity": np.interp(wages, [POOR, WELL_OFF], [1, 0])}
    few_hours = np.where(wages < POOR, ELASTICITY_OF_THE_POOR, ELASTICITY)
    return {
        "hours": {"elasticity": ELASTICITY},
        "both": {"elasticity": ELASTICITY, **jobs},
        "jobs": {"elasticity": few_hours, **jobs},
    }


def reform_rows(case: str, keywords: dict[str, Any], run: Path, training: Any) -> list[list[str]]:
    """Train a planner, whose folder gets the full report, and set it beside the ladder."""
    once = {"n_evaluations": 10, "n_episodes": 1, "n_final_episodes": 1}  # the people never change
    baselines.train({"preset": "maskable-ppo", "env": keywords, "evaluation": once}, run, training)
    found = baselines.compare(
        {"Learned": baselines.load_planner(run)}, "TaxEconomy-v0", keywords, 1
    )
    rows = {row["name"]: row for row in (*found["planners"], *found["ladder"])}
    return [[f"{case}: {name}", *_cells(rows[name])] for name in SHOWN]


def top_rate_row(case: str, keywords: dict[str, Any], a: float) -> list[str]:
    """The three highest brackets are merged, so that the top one holds enough workers."""
    merged = keywords | {"bracket_cutoffs": US_CUTOFFS[:5], "rate_step": 0.01}
    best = (
        econ_env.optimal_tax(**merged | {"welfare": w}) for w in ("rawlsian", merged["welfare"])
    )
    rates = [1 / (1 + a * ELASTICITY), *(each.rates[-1] for each in best)]
    return [case, Number(a, digits=2), *map(_percent, rates)]


def study(file: Path, out: Path, n_workers: int, training: Any) -> dict[str, Table]:
    """`training` holds overrides of the learned planner's config."""
    wages, weights = read_wages(file)
    top_mean = np.average(wages[wages > TOP], weights=weights[wages > TOP])
    reforms, top_rates = [], []
    for case, response in responses(wages).items():
        say(f"Working on the case {case!r}.")
        people = {"weights": weights, "n_workers": n_workers, **response}
        found = econ_env.calibrate(wages, "us-federal", **people, **ECONOMY)
        reforms += reform_rows(case, found.keywords, out / case, training)
        top_rates.append(top_rate_row(case, found.keywords, top_mean / (top_mean - TOP)))
    figures = ["gain", "score", "employed, %", "revenue", "Gini after tax", "winners, %"]
    figures += [name.replace("_", " ") for name in REVENUE]
    tops = ["case", "a", "1 / (1 + a e), %", "Rawlsian optimum, %", "log optimum, %"]
    return {
        "fit": fit_table(found, wages, weights),
        "reform": Table(["planner", *bracket_labels(US_CUTOFFS), *figures], reforms),
        "top-rate": Table(tops, top_rates),
    }


def _cells(row: dict[str, Any]) -> list[str]:
    figures, winners = row["reform"], np.mean(row["deciles"]["winners"])
    return [
        *map(_percent, row["rates"]),
        Number(row["gain"]),
        Number(row["score"]),
        _percent(figures["employment"], 1),
        Number(figures["revenue"], digits=1),
        Number(figures["gini"]),
        _percent(winners),
        *(Number(figures[name], digits=1) for name in REVENUE),
    ]


def _percent(share: float | None, digits: int = 0) -> Number:
    return Number(None if share is None else 100 * share, digits=digits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="The folder to write.")
    parser.add_argument("--file", type=Path, help="By default, the one in the package taxcalc.")
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=256_000, help="For each learned planner.")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    overrides = {"total_timesteps": flags.steps, "seed": flags.seed}
    tables = study(flags.file or installed_file(), flags.out, flags.workers, overrides)
    for name, table in tables.items():
        show(table, save_as=flags.out / f"{name}.csv")
        save_table(flags.out / f"{name}.tex", table)

"""Prints the scripted workers' Laffer curve and the ladder of baseline planners, as Markdown.

Run it as `python -m benchmarks.world_ladder`. The figures do not depend on the machine's speed.
"""

import argparse

import gymnasium as gym
import numpy as np

from baselines import compare
from benchmarks.studies import markdown_table
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import Saez

ENV_ID = "GatherTradeBuild-v0"
ELASTICITIES = (0.5, 1, 2, 3, 5, 10)


def with_interval(mean, interval, digits=0):
    return f"{mean:,.{digits}f} ± {interval[1] - mean:.{digits}f}"


def laffer_table(n_episodes):
    envs, rows = gym.make_vec(ENV_ID, n_episodes), []
    for level in range(0, 21, 2):
        envs.reset(seed=0)
        for _ in range(envs.config.n_periods):
            *_, info = envs.step(np.full((n_episodes, envs.config.n_brackets), level))
        totals = {name: values.sum(axis=1) for name, values in envs.snapshot().items()}
        measured = info["productivity"], totals["tax"], totals["labor"], info["equality"]
        cells = map(
            with_interval, map(np.mean, measured), map(mean_interval, measured), (0, 0, 0, 3)
        )
        rows.append([f"{level / 20:.0%}", *cells])
    return markdown_table(["flat rate", "productivity", "revenue", "labor", "equality"], rows)


def ladder_table(welfare, n_episodes):
    practice = Episodes(ENV_ID, {"welfare": welfare}, n_episodes).practice()
    best = max(ELASTICITIES, key=lambda elasticity: assess(Saez(elasticity), practice).welfare)
    tuned = {f"Saez, elasticity {best:g}": Saez(best)}
    found = compare(tuned, ENV_ID, practice.env_kwargs, n_episodes)
    rows = [
        [
            row["name"],
            f"{row['productivity']:,.0f}",
            f"{row['equality']:.3f}",
            f"{row['welfare']:.1f}",
            with_interval(row["audited_welfare"], row["audited_interval"], 1),
            " ".join(f"{100 * rate:.0f}" for rate in row["rates"]),
        ]
        for row in (*found["ladder"], *found["planners"])
    ]
    header = ["planner", "productivity", "equality", "welfare", "audited", "mean rates, %"]
    return markdown_table(header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=500)
    n_episodes = parser.parse_args().episodes
    print(laffer_table(n_episodes))
    for welfare in ("equality_productivity", "inverse_income_utility"):
        print(f"\n{ladder_table(welfare, n_episodes)}")


if __name__ == "__main__":
    main()

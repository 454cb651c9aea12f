"""Prints the scripted workers' Laffer curve and the ladder of baseline planners, as Markdown.

Run it as `python -m benchmarks.world_ladder`. The figures do not depend on the machine's speed.
"""

import gymnasium as gym
import numpy as np

from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.ladder import rivals
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess
from econ_env.planners import Saez

ENV_ID, N_EPISODES = "GatherTradeBuild-v0", 500
ELASTICITIES = (0.5, 1, 2, 3, 5, 10)


def with_interval(values, digits=0):
    mean = np.mean(values)
    return f"{mean:,.{digits}f} ± {mean_interval(values)[1] - mean:.{digits}f}"


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def laffer_rows():
    envs = gym.make_vec(ENV_ID, N_EPISODES)
    for level in range(0, 21, 2):
        envs.reset(seed=0)
        for _ in range(envs.config.n_periods):
            *_, info = envs.step(np.full((N_EPISODES, envs.config.n_brackets), level))
        totals = {name: values.sum(axis=1) for name, values in envs.snapshot().items()}
        measured = info["productivity"], totals["tax"], totals["labor"]
        yield [
            f"{level / 20:.0%}",
            *map(with_interval, measured),
            with_interval(info["equality"], 3),
        ]


def ladder_rows(welfare):
    episodes = Episodes(ENV_ID, {"welfare": welfare}, N_EPISODES)
    practice = episodes.practice()
    best = max(ELASTICITIES, key=lambda elasticity: assess(Saez(elasticity), practice).welfare)
    planners = rivals(episodes) | {f"Saez, elasticity {best:g}": Saez(best)}
    for name, planner in planners.items():
        outcomes, rates = episodes.play(planner)
        final = outcomes[:, -1]
        row = [name, with_interval(final["productivity"]), with_interval(final["equality"], 3)]
        row.append(with_interval(final["equality"] * final["productivity"]))
        if welfare != "equality_productivity":
            row.append(with_interval(final["welfare"], 1))
        yield [*row, " ".join(f"{100 * rate:.0f}" for rate in rates.mean(axis=(0, 1)))]


if __name__ == "__main__":
    print_table(["flat rate", "productivity", "revenue", "labor", "equality"], laffer_rows())
    columns = ["planner", "productivity", "equality", "their product"]
    print_table([*columns, "mean rates, %"], ladder_rows("equality_productivity"))
    print_table([*columns, "welfare", "mean rates, %"], ladder_rows("inverse_income_utility"))

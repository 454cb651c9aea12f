"""The presets' published scores: `python -m benchmarks.learning fixed|default PRESET ...`.

"fixed" trains on each of ten fixed populations, with one seed each. "default" trains five seeds
on the preset's own populations. The presets were tuned on seed 0 and on populations 1 to 15.
"""

import argparse
import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np

from baselines.configs.loading import load_config
from baselines.storage.folder import RunFolder
from benchmarks.studies import AUDIT, train_all
from econ_env import optimal_tax
from econ_env.evaluation.intervals import interquartile_mean

FIRST_SEED = 100


def populations(count: int = 10) -> dict[int, list[float]]:
    """The first default draws in which the optimum gains at least 5% of mean income, by seed."""
    env, found = gym.make("TaxEconomy-v0"), {}
    for seed in itertools.count(FIRST_SEED):
        env.reset(seed=seed)
        skills = env.unwrapped.snapshot()["skill"]
        if optimal_tax(skills).gain >= 0.05:
            found[seed] = skills.tolist()
        if len(found) == count:
            break
    return found


def describe(name: str, values: list[float]) -> str:
    each = " ".join(f"{value:.4f}" for value in values)
    middle, (low, high) = interquartile_mean(values)
    return (
        f"  {name}: mean {np.mean(values):.4f}, sd {np.std(values, ddof=1):.4f}, "
        f"interquartile mean {middle:.4f} ({low:.4f} to {high:.4f}), "
        f"median {np.median(values):.4f}, worst {min(values):.4f}   [{each}]"
    )


def run(kind: str, preset: str, out: Path, n_seeds: int) -> None:
    changes = [{"seed": seed} for seed in range(FIRST_SEED, FIRST_SEED + n_seeds)]
    if kind == "fixed":
        changes = [{"seed": seed, "env.skills": skills} for seed, skills in populations().items()]
    folders = [out / f"{kind}-{preset}" / f"seed-{each['seed']}" for each in changes]
    configs = (load_config(preset, each).to_dict() for each in changes)
    train_all(dict(zip(folders, configs, strict=True)))
    summaries = [RunFolder(folder).read_summary() for folder in folders]
    finals = [summary["final"] for summary in summaries]
    print(f"{preset}, {kind} populations, seeds {[each['seed'] for each in changes]}")
    for rows in zip(*(final["planners"] + final["ladder"] for final in finals), strict=True):
        measures = ["mean_return" if rows[0]["score"] is None else "score"]
        for measure in ("welfare", "audited_welfare") if finals[0]["needs_audit"] else measures:
            print(describe(f"{rows[0]['name']}, {measure}", [row[measure] for row in rows]))
        for name in AUDIT:
            if name in rows[0].get("figures", ()):
                print(describe(f"  {name}", [row["figures"][name] for row in rows]))
    for name in summaries[0].get("exploitability", ()):
        print(describe(f"{name}, %", [100 * each["exploitability"][name] for each in summaries]))
    print(describe("first rate", [final["planners"][0]["rates"][0] for final in finals]))
    print(describe("seconds of training", [each["wall_time"] for each in summaries]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["fixed", "default"])
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--seeds", type=int, default=5, help="how many, for default")
    arguments = parser.parse_args()
    for name in arguments.presets:
        run(arguments.kind, name, arguments.out, arguments.seeds)

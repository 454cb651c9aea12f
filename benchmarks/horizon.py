"""The three horizon set-ups in the dynamic economy: `python -m benchmarks.horizon --out DIR`.

Each trains `dynamic-ppo` on five seeds. Its final planners then play the same 200 fresh episodes,
of the 10 periods that they trained on and of 40.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np

import econ_env
from baselines.configs.loading import load_config
from baselines.experiments.processes import n_cores, run_side_by_side
from baselines.experiments.training import new_run
from baselines.runs.files import write_json
from benchmarks.studies import markdown_table, mean_and_spread, options_parser

SEEDS = range(100, 105)
SETUPS = {
    "truncation with the time feature": {"at_horizon": "truncate"},
    "truncation without it": {"at_horizon": "truncate", "time_feature": False},
    "termination with it": {"at_horizon": "terminate"},
}


def measure(runs: list[tuple[dict, int, Path]], scale: float) -> None:
    for keywords, seed, file in runs:
        budget = round(load_config("dynamic-ppo").total_timesteps * scale)
        changes = {"env": keywords, "seed": seed, "total_timesteps": budget}
        config = load_config("dynamic-ppo", changes | {"evaluation.n_evaluations": 1})
        run = new_run(config)
        while not run.stop_reason:
            run.step()
        play = partial(econ_env.evaluate, run.trainer.policies()["planner"], config.env_id)
        short, long = (play(keywords | {"n_periods": n}, 200) for n in (10, 40))
        rise = short.rates[:, -1].mean() - short.rates[:, 5].mean()
        write_json(file, [short.mean_return / 10, long.mean_return / 40, rise])


def main() -> None:
    options, n = options_parser(__doc__).parse_args(), n_cores()
    files = {name: [options.out / f"{i}-{s}.json" for s in SEEDS] for i, name in enumerate(SETUPS)}
    runs = [
        (SETUPS[name], seed, file)
        for name in SETUPS
        for seed, file in zip(SEEDS, files[name], strict=True)
        if not file.exists()
    ]
    run_side_by_side(
        [partial(measure, runs[i::n], options.scale) for i in range(n)], n, lambda: None
    )
    rows = []
    for name, each in files.items():
        columns = np.transpose([json.loads(file.read_bytes()) for file in each]).tolist()
        rows.append([name, *map(mean_and_spread, columns, (4, 4, 3))])
    header = ["set-up", "reward a period, over 10", "over 40", "mean rate, period 10 less period 6"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()

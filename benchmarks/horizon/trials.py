"""The trials of the horizon study: a preset, under one set-up and one choice of hyperparameters."""

from typing import Any, NamedTuple

import numpy as np

import econ_env
from baselines.configs.loading import load_config
from baselines.runs.building import new_run
from benchmarks.studies import AUDIT
from econ_env.evaluation.ladder import BEST_FLAT, rivals
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import assess

SETUPS = {
    "termination": {"at_horizon": "terminate", "time_feature": True},
    "truncation without the time feature": {"at_horizon": "truncate", "time_feature": False},
    "truncation with the time feature": {"at_horizon": "truncate", "time_feature": True},
}
STRETCH, _N_CANDIDATES, _EVALUATION_SEED = 10, 12, 10**9

# Each range is searched on a log scale. For a discount, it is the range of 1 less the discount.
_DISCOUNTS = ("gamma", "gae_lambda")
_PPO = {"gae_lambda": (0.03, 0.8), "learning_rate.start": (5e-4, 4e-3)}
_SAC = {"tau": (0.005, 0.1), "learning_rate.start": (5e-4, 4e-3)}
SPACES = {
    "dynamic-ppo": _PPO | {"gamma": (0.02, 0.6), "ent_coef.start": (0.01, 0.1)},
    "dynamic-sac": _SAC | {"gamma": (0.02, 0.6), "ent_coef.start": (0.001, 0.03)},
    # The savings economy has a discount of its own, which the presets keep.
    "savings-ppo": _PPO | {"ent_coef.start": (0.002, 0.05)},
    "savings-sac": _SAC | {"ent_coef": (0.01, 0.1)},
}
_N_STEPS = {
    "dynamic-ppo": 256_000,
    "dynamic-sac": 96_000,
    "savings-ppo": 400_000,
    "savings-sac": 96_000,
}


class HorizonTrial(NamedTuple):
    preset: str
    setup: str
    hyperparameters: dict[str, float]
    n_steps: int
    seed: int = 0

    def run(self) -> dict[str, Any]:
        """Train, and play the last planner in episodes of the trained length and in long ones."""
        changes = {f"hyperparameters.{key}": value for key, value in self.hyperparameters.items()}
        changes |= {"env": SETUPS[self.setup], "seed": self.seed, "total_timesteps": self.n_steps}
        config = load_config(self.preset, changes | {"evaluation.n_evaluations": 1})
        run = new_run(config)
        while not run.stop_reason:
            run.step()
        planner, n_episodes = run.trainer.policies()["planner"], config.evaluation.n_final_episodes

        def play(keywords: dict[str, int]) -> econ_env.Evaluation:
            return econ_env.evaluate(
                planner, config.env_id, config.env | keywords, n_episodes, _EVALUATION_SEED
            )

        short = play({})
        rates = short.rates.mean(axis=(0, 2))
        figures = (short.incidence or {}).get("figures", {})
        return {name: figures[name] for name in AUDIT if name in figures} | {
            "return": play({"n_periods": STRETCH * len(rates)}).mean_return,
            "short_return": short.mean_return,
            "rise": rates[-1] - rates[len(rates) // 2],
        }


def best_flat_returns(preset: str) -> list[float]:
    """The ladder's best flat rate, in the short and the long episodes that the trials play."""
    config = load_config(preset)
    short = Episodes(config.env_id, {}, config.evaluation.n_final_episodes, _EVALUATION_SEED)
    long = short._replace(env_kwargs={"n_periods": STRETCH * short.config.n_periods})
    return [assess(rivals(each)[BEST_FLAT], each).mean_return for each in (short, long)]


def candidates(preset: str, setup: str, scale: float) -> list[HorizonTrial]:
    """A Latin hypercube over the preset's space. It is the same for every set-up."""
    rng, columns = np.random.default_rng(0), {}
    for key, (low, high) in SPACES[preset].items():
        values = [
            float(f"{x:.2g}") for x in rng.permutation(np.geomspace(low, high, _N_CANDIDATES))
        ]
        columns[key] = [round(1 - x, 3) for x in values] if key in _DISCOUNTS else values
    n_steps = round(_N_STEPS[preset] * scale)
    return [
        HorizonTrial(preset, setup, dict(zip(columns, row, strict=True)), n_steps)
        for row in zip(*columns.values(), strict=True)
    ]

"""One trial of the annealing study: a planner, or a flat rate, over workers who learn."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecEnvWrapper

import econ_env
from baselines import make_vec_env
from baselines.configs.loading import load_config
from baselines.runs.building import make_trainer
from curricula import Linear
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import warning_if_dead

N_ENVS, N_EPISODES = 32, 200
_UTILITY = {"welfare": "inverse_income_utility"}
_NOISY = {  # workers who end with a larger entropy bonus and learning rate than the default ones
    "learning_rate": Linear(4e6, 1 / 16e6, start=0.002, end=0.001),
    "ent_coef": Linear(6e6, 1 / 14e6, start=0.07, end=0.04),
    "gae_lambda": 0.93,
    "vf_coef": 2,
}
ECONOMIES = {  # the id's stem, its keywords, the planner's discount, and the rounds of adaptation
    "cold": ("ColdStartGatherTradeBuild", {}, 0.9, 4),
    "world": ("LearningGatherTradeBuild", _UTILITY, 0.9, 4),
    "noisy-cold": ("ColdStartGatherTradeBuild", {"learning": _NOISY}, 0.9, 1),
    "noisy-world": ("LearningGatherTradeBuild", _UTILITY | {"learning": _NOISY}, 0.9, 1),
    "labor": ("LearningTaxEconomy", {}, 0.0, 1),  # where rates do not affect later periods
}
_SEED_SPACING, _EVALUATION_SEED = 1000, 10**9
_N_POINTS = 20
_UNTAXED_SLOPE = 10  # of the first logits in the rate: no tax is likeliest, and the mean is 8%


class AnnealingTrial(NamedTuple):
    economy: str
    planner: str | float  # "ppo", "sac", "ppo-from-no-tax", a learning preset or a flat rate
    schedule: Any = None  # as `tax_annealing_schedule` takes it
    seed: int = 0
    n_steps: int = 64_000
    penalty: float = 1

    @property
    def env_id(self) -> str:
        return f"{ECONOMIES[self.economy][0]}{'Continuous' * ('sac' in str(self.planner))}-v0"

    def run(self) -> dict[str, Any]:
        return train_and_score(self)[-1]


class _Log(VecEnvWrapper):
    """Keeps the mean over replicas of what each episode came to."""

    def __init__(self, envs: Any, on_episode: Callable[[], None]) -> None:
        super().__init__(envs)
        self._on_episode = on_episode
        self.episodes: list[list[float]] = []

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        *_, dones, infos = step = self.venv.step_wait()
        if dones.all():
            rows = [[info["welfare"], info["productivity"], info["tax_cap"]] for info in infos]
            self.episodes.append(np.mean(rows, axis=0).tolist())
            self._on_episode()
        return step

    def curves(self) -> dict[str, list[float]]:
        parts = np.array_split(self.episodes, min(_N_POINTS, len(self.episodes)))
        means = np.array([part.mean(axis=0) for part in parts]).T.tolist()
        return dict(zip(("welfare", "productivity", "cap"), means, strict=True))


def train_and_score(
    trial: AnnealingTrial, on_episode: Callable[[], None] = lambda: None
) -> tuple[Any, econ_env.Evaluation, dict[str, Any]]:
    """Train, let the workers adapt in rounds of a tenth as long, and score under the final cap.

    Returns the planner, its evaluation, and the figures that the study keeps.
    """
    torch.set_num_threads(1)
    (_, keywords, gamma, n_rounds), seed = ECONOMIES[trial.economy], trial.seed * _SEED_SPACING
    own = keywords | {"tax_annealing_schedule": trial.schedule, "mask_penalty": trial.penalty}
    with warnings.catch_warnings(action="ignore"):  # a dead economy is a result here
        if str(trial.planner).startswith("learning-"):
            changes = {"seed": trial.seed, "total_timesteps": trial.n_steps}
            trainer = make_trainer(config := load_config(trial.planner, changes))
            trainer.advance(trial.n_steps)
            keywords = config.env
            (planner, workers), cap, curves = trainer.policies().values(), trainer.tax_cap, {}
        else:
            envs = _Log(make_vec_env(trial.env_id, N_ENVS, seed, own), on_episode)
            planner, curves = _train(trial, envs, gamma, seed), envs.curves()
            cap, workers = envs.get_attr("tax_cap", 0)[0], envs.get_attr("workers", 0)[0]
        result = econ_env.evaluate(
            planner,
            trial.env_id,
            keywords | {"workers": workers},
            N_EPISODES,
            _EVALUATION_SEED,
            tax_cap=cap,
            adapt_steps=trial.n_steps // 10,
            adapt_rounds=n_rounds,
        )
    figures = {
        **{name: getattr(result, name) for name in ("welfare", "productivity", "score")},
        "audited_welfare": result.audited_welfare,
        "settled": result.settled,
        "return": result.mean_return,
        "cap": cap,
        "mean_rate": float(result.rates.mean()),
        "died": warning_if_dead(result.productivity, Episodes(trial.env_id, keywords)) is not None,
        "curves": curves,
    }
    return planner, result, figures


def _train(trial: AnnealingTrial, envs: Any, gamma: float, seed: int) -> Any:
    grid = envs.unwrapped.config.rate_grid
    if not isinstance(trial.planner, str):
        actions = np.full((N_ENVS, *envs.action_space.shape), np.abs(grid - trial.planner).argmin())
        envs.reset()
        for _ in range(trial.n_steps // N_ENVS):
            envs.step(actions)
        return [trial.planner] * actions.shape[1]
    common: dict[str, Any] = {"gamma": gamma, "seed": seed, "device": "cpu"}
    if trial.planner == "sac":
        return SAC("MlpPolicy", envs, **common).learn(trial.n_steps)
    model = PPO("MlpPolicy", envs, n_steps=10, batch_size=320, learning_rate=5e-4, **common)
    if trial.planner == "ppo-from-no-tax":
        with torch.no_grad():
            logits = model.policy.action_net.bias.view(-1, len(grid))
            logits[:] = torch.tensor(-_UNTAXED_SLOPE * grid)
    return model.learn(trial.n_steps)

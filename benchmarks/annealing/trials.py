"""One trial of the annealing study: a planner, or a flat rate, over workers who learn."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecEnvWrapper

import econ_env
from baselines import make_vec_env
from baselines.configs.loading import load_config
from baselines.experiments.training import new_run
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import obituary

N_ENVS, N_PERIODS, N_EPISODES = 32, 10, 200
ECONOMIES = {  # the id's stem, its keywords, and the planner's discount
    "world": ("LearningGatherTradeBuild", {"welfare": "inverse_income_utility"}, 0.9),
    "labor": ("LearningTaxEconomy", {}, 0.0),  # where rates do not affect later periods
}
_SEED_SPACING, _EVALUATION_SEED = 1000, 10**9
_N_POINTS, _PRESET = 20, "learning-"
_UNTAXED_SLOPE = 10  # of the first logits in the rate: no tax is likeliest, and the mean is 8%


class Trial(NamedTuple):
    economy: str
    planner: str | float  # "ppo", "sac", "ppo-from-no-tax", a preset or a flat rate
    schedule: Any = None  # as `tax_annealing_schedule` takes it
    seed: int = 0
    n_steps: int = 64_000

    def run(self) -> dict[str, Any]:
        return _run(self)


class _Log(VecEnvWrapper):
    """Keeps the mean over replicas of what each episode came to."""

    def __init__(self, envs: Any) -> None:
        super().__init__(envs)
        self.episodes: list[list[float]] = []

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        *_, dones, infos = step = self.venv.step_wait()
        if dones.all():
            rows = [
                [i["episode"]["r"], i["welfare"], i["productivity"], i["tax_cap"]] for i in infos
            ]
            self.episodes.append(np.mean(rows, axis=0).tolist())
        return step

    def curves(self) -> dict[str, list[float]]:
        parts = np.array_split(self.episodes, min(_N_POINTS, len(self.episodes)))
        means = np.array([part.mean(axis=0) for part in parts]).T.tolist()
        return dict(zip(("return", "welfare", "productivity", "cap"), means, strict=True))


def _run(trial: Trial) -> dict[str, Any]:
    """Train, let the workers adapt for a tenth as long, and score under the final cap."""
    torch.set_num_threads(1)
    stem, keywords, gamma = ECONOMIES[trial.economy]
    env_id = f"{stem}{'Continuous' * str(trial.planner).endswith('sac')}-v0"
    with warnings.catch_warnings(action="ignore"):  # a dead economy is a result here
        if str(trial.planner).startswith(_PRESET):
            planner, workers, cap, curves = _train_preset(trial)
        else:
            own = keywords | {"tax_annealing_schedule": trial.schedule}
            envs = _Log(make_vec_env(env_id, N_ENVS, seed := trial.seed * _SEED_SPACING, own))
            planner, curves = _train(trial, envs, gamma, seed), envs.curves()
            cap, workers = envs.get_attr("tax_cap", 0)[0], envs.get_attr("workers", 0)[0]
        result = econ_env.evaluate(
            planner,
            env_id,
            keywords | {"workers": workers},
            N_EPISODES,
            _EVALUATION_SEED,
            tax_cap=cap,
            adapt_steps=trial.n_steps // 10,
        )
    return {
        **{name: getattr(result, name) for name in ("welfare", "productivity", "score")},
        "return": result.mean_return,
        "cap": cap,
        "mean_rate": float(result.rates.mean()),
        "died": obituary(result.productivity, Episodes(env_id, keywords)) is not None,
        "curves": curves,
    }


def _train_preset(trial: Trial) -> tuple[Any, Any, float, None]:
    """As `econ-env train` does, but for its evaluations along the way, which change nothing."""
    changes = {"seed": trial.seed, "total_timesteps": trial.n_steps, "evaluation.n_evaluations": 1}
    run = new_run(load_config(str(trial.planner), changes), scored=False)
    while not run.stop_reason:
        run.step()
    return run.best.policies["planner"], run.best.policies["workers"], run.trainer.tax_cap, None


def _train(trial: Trial, envs: Any, gamma: float, seed: int) -> Any:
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
            model.policy.action_net.bias.view(-1, len(grid))[:] = torch.tensor(
                -_UNTAXED_SLOPE * grid
            )
    return model.learn(trial.n_steps)

"""Builds SB3 models from settings, sets what follows a schedule, and exports their actors."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import SAC
from stable_baselines3.common.noise import VectorizedActionNoise
from stable_baselines3.common.utils import ConstantSchedule
from torch import nn

from baselines.configs.algorithms import Network
from baselines.configs.sb3_settings import Hyperparameters
from baselines.trainers.features import Scaling
from baselines.trainers.sb3.flat_rate import FlatRate
from baselines.trainers.sb3.heads import SmoothLogits
from baselines.trainers.sb3.inputs import Standardize
from baselines.trainers.sb3.vec_env import TaxVecEnv
from curricula import Schedule, checks
from econ_env.adapters.record import Model
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy
from econ_env.planners.policy import stored_grids

_UNTAXED_SLOPE = 10  # of an untaxed start's logits in the rate


class _BatchNoise(VectorizedActionNoise):
    """Gaussian exploration for all replicas at once, where SB3's loops over them."""

    def __init__(self, shape: tuple[int, ...], sigma: float) -> None:
        self.shape, self.sigma = shape, sigma

    def reset(self, indices: Any = None) -> None:
        """This noise has no memory."""

    def __call__(self) -> np.ndarray:
        return self.sigma * torch.randn(self.shape).numpy()


def build(
    network: Network, settings: Hyperparameters, envs: TaxVecEnv, seed: int, scaling: Scaling
) -> Model:
    """A model on the CPU, where networks this small run fastest."""
    model_class, policy = resolve_name(network.model), resolve_name(network.policy)
    # Scheduled settings start at a placeholder, and `assign` sets them before each update.
    keywords: dict[str, Any] = {name: 1.0 if isinstance(v, Schedule) else v for name, v in settings}
    shape: dict[str, Any] = {
        "net_arch": keywords.pop("net_arch"),
        "optimizer_kwargs": {"fused": True},
        "features_extractor_class": Standardize,
        "features_extractor_kwargs": {"scaling": scaling},
    }
    if "activation" in keywords:
        shape["activation_fn"] = {"tanh": nn.Tanh, "relu": nn.ReLU}[keywords.pop("activation")]
        shape["smooth_head"] = keywords.pop("smooth_head")
        shape["optimizer_kwargs"]["eps"] = 1e-5  # SB3's choice for PPO
        keywords["batch_size"] = min(keywords["batch_size"], envs.num_envs * keywords["n_steps"])
    for name in ("action_noise", "exploration_rate", "importance"):  # only `assign` sets these
        keywords.pop(name, None)
    is_flat = keywords.pop("flat_rate") and envs.config.n_instruments > 1
    shown = FlatRate(envs, envs.config.n_brackets) if is_flat else envs
    starts_untaxed = keywords.pop("untaxed_start", False)
    steady_rates = keywords.pop("steady_rates", False)
    if steady_rates is not False:
        shape["share_features_extractor"] = False  # the critic still sees everything
    model = model_class(policy, shown, policy_kwargs=shape, seed=seed, device="cpu", **keywords)
    if steady_rates is not False:
        _inputs_of_actor(model).show_only(_seen_by_steady_actor(steady_rates, envs))
    if starts_untaxed:
        _start_untaxed(model.policy.action_net, shown.action_space, envs.config.cap_grids)
    return model


def _seen_by_steady_actor(steady_rates: bool | list[str], envs: TaxVecEnv) -> list[bool]:
    """For each entry of the observation, whether it is the cap or one that the setting names."""
    names = envs.observation_names
    besides = steady_rates if isinstance(steady_rates, list) else []
    for name in besides:
        checks.one_of("observation in steady_rates", name, names)
    return [name in ("tax_cap", *besides) for name in names]


@torch.no_grad()
def _start_untaxed(
    head: nn.Linear | SmoothLogits, space: spaces.Space, grids: list[Floats]
) -> None:
    neutral = vars(space)["neutral"]
    rates = np.hstack(grids[-np.size(neutral) :])
    logits = torch.tensor(-_UNTAXED_SLOPE * np.abs(rates), dtype=torch.float32)
    if isinstance(head, SmoothLogits):
        head.start_at(logits)
    else:
        head.bias.copy_(torch.tensor(neutral) if isinstance(space, spaces.Box) else logits)


def _inputs_of_actor(model: Model) -> Standardize:
    actor = getattr(model, "actor", None) or getattr(model, "q_net", model.policy)
    return actor.features_extractor


def assign(model: Model, name: str, value: float) -> None:
    """Set a hyperparameter where SB3 really reads it."""
    if name == "learning_rate":
        model.lr_schedule = ConstantSchedule(value)
    elif name == "action_noise":
        model.action_noise = _BatchNoise((model.n_envs, *model.action_space.shape), value)
    elif isinstance(model, SAC):
        model.ent_coef_tensor = torch.tensor(value)
    else:
        setattr(model, name, value)


def export(network: Network, model: Model, env: TaxVecEnv) -> Policy:
    """The deterministic actor, as a policy file."""
    modules: list[nn.Module] = []
    for path in network.actor:
        part = model.policy.get_submodule(path)
        modules += part if isinstance(part, nn.Sequential) else [part]
    hidden = modules[:-1]  # the last is a layer, or the squashing that the head stands for
    with torch.no_grad():
        pairs = [
            module.folded() if isinstance(module, SmoothLogits) else (module.weight, module.bias)
            for module in modules
            if isinstance(module, nn.Linear | SmoothLogits)
        ]
    layers = [(w.detach().numpy().copy(), b.detach().numpy().copy()) for w, b in pairs]
    scaling = _inputs_of_actor(model).scaling
    policy = Policy(
        members=[[scaling.fold(layers[0]), *layers[1:]]],
        activation="tanh" if any(isinstance(module, nn.Tanh) for module in hidden) else "relu",
        head=network.squash if isinstance(env.action_space, spaces.Box) else "categorical",
        action_shape=list(env.action_space.shape or ()),
        observation_names=env.observation_names,
        rate_grid=stored_grids(env.config.cap_grids),
    )
    return model.env.widen(policy) if isinstance(model.env, FlatRate) else policy

"""Turns a user's own torch network into arrays, which can be stored without a pickle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import Tensor, nn

from econ_env.adapters.government import Government
from econ_env.planners import Policy
from econ_env.planners.policy import stored_grids

_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu"}


def weights_of(planner: object) -> dict[str, NDArray[Any]]:
    """The `state_dict` of a torch module, or of an SB3 model's policy. Empty for anything else."""
    network = _network_of(planner)
    state = network.state_dict() if isinstance(network, nn.Module) else {}
    return {name: _array(each) for name, each in state.items() if isinstance(each, Tensor)}


def mlp_of(planner: object, government: Government) -> Policy | None:
    """The actor of one of SB3's `MlpPolicy`s, as a policy for this government's env.

    It leaves out whatever else the planner does to its inputs, so check that the two act alike.
    """
    network = _network_of(planner)
    body = getattr(network, "mlp_extractor", None)
    if isinstance(network, ActorCriticPolicy | MaskableActorCriticPolicy) and isinstance(
        body, MlpExtractor
    ):
        modules, squash = [*body.policy_net, network.action_net], "clip"
    elif isinstance(network, SACPolicy):
        modules, squash = [*network.actor.latent_pi, *network.actor.mu.modules()], "tanh"
    elif isinstance(network, TD3Policy):
        modules, squash = list(network.actor.mu)[:-1], "tanh"
    else:
        return None
    linear = [each for each in modules if isinstance(each, nn.Linear) and each.bias is not None]
    activations = {_ACTIVATIONS.get(type(each)) for each in modules if each not in linear}
    activation = activations.pop() if activations else "relu"
    if activations or not activation or linear[0].in_features != len(government.observation_names):
        return None
    return Policy(
        members=[[(_array(each.weight), _array(each.bias)) for each in linear]],
        activation=activation,
        head=squash if government.continuous else "categorical",
        action_shape=list(government.action_space().shape or ()),
        observation_names=list(government.observation_names),
        rate_grid=stored_grids(government.config.cap_grids),
    )


def _network_of(planner: object) -> object:
    return planner.policy if isinstance(planner, BaseAlgorithm) else planner


def _array(tensor: Tensor) -> NDArray[Any]:
    """A copy, in single precision where it holds floats: numpy lacks some of torch's kinds."""
    plain = tensor.float() if tensor.is_floating_point() else tensor
    return np.array(plain.detach().cpu().numpy())

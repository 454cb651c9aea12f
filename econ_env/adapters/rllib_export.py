"""Turns a network that RLlib has trained into a `Policy`, which runs without RLlib or torch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gymnasium import spaces

from curricula import checks
from econ_env.adapters.parallel import PLANNER
from econ_env.adapters.rllib_env import GameEnv, ask_runners, envs_of
from econ_env.planners.policy import Layer, Policy, stored_grids

if TYPE_CHECKING:
    from ray.rllib.algorithms import Algorithm
    from ray.rllib.core.rl_module import RLModule
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

_ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu"}
_USE_PREDICT = "For any other, give evaluate() an object of your own that has SB3's predict()"


class _Agent(NamedTuple):
    """What a `Policy` must know of its agent. Only a planner has a grid and a cap."""

    observation_names: Sequence[str]
    rate_grid: Sequence[object] | None = None
    cap_reached: float | None = None


def export_policy(algorithm: "Algorithm", module_id: str = PLANNER) -> Policy:
    """Turn a network that RLlib has trained into a `Policy`, which runs without RLlib.

    Args:
        algorithm: The algorithm, whose env is a `GameEnv`.
        module_id: The module to export, by default "planner". It must be RLlib's default for PPO or
            its masking one, with tanh or ReLU layers.

    Returns:
        A policy for `evaluate`, for `workers=` or to `save`. A planner carries the cap that the
        training has reached.
    """
    config = algorithm.config
    module = algorithm.get_module(checks.one_of("module", module_id, config.policies))
    if config._env_to_module_connector or config._module_to_env_connector:
        raise ValueError(f"a Policy cannot hold the training's own connectors. {_USE_PREDICT}")
    if hasattr(algorithm, "open_masks"):  # its clock may have just come from a checkpoint
        algorithm.open_masks()
    actions = module.action_space
    agent = _find_agent(algorithm, actions)
    layers, activation = _layers(module)
    shape = list(actions.shape)
    if not isinstance(actions, spaces.Box):
        return Policy([layers], activation, "categorical", shape, **agent._asdict())
    if not config.normalize_actions:
        raise ValueError(f"a Policy needs normalize_actions=True. {_USE_PREDICT}")
    weights, biases = layers[-1]
    n_means = shape[0]  # the last layer gives the means, and then the spreads
    layers[-1] = weights[:n_means], biases[:n_means]
    bounds = [float(actions.low[0]), float(actions.high[0])]
    return Policy([layers], activation, "clip", shape, action_range=bounds, **agent._asdict())


def _find_agent(algorithm: "Algorithm", actions: spaces.Space) -> _Agent:
    """Describe the agent that has these `actions`, from the first runner that has an env."""

    def describe(runner: "MultiAgentEnvRunner") -> _Agent | None:
        envs = envs_of(runner)
        return _describe(envs[0], actions) if envs else None

    answers = ask_runners(algorithm.env_runner_group, describe)
    return next(agent for agent in answers if agent is not None)


def _describe(env: GameEnv, actions: spaces.Space) -> _Agent:
    game = env.game
    if actions != env.action_spaces.get(PLANNER):
        return _Agent(game.worker_observation_names)
    return _Agent(game.observation_names, stored_grids(game.config.cap_grids), env.cap_reached)


def _layers(module: "RLModule") -> tuple[list[Layer], str]:
    """The weights and biases from the observation to the action, and the activation between."""
    encoder = getattr(module, "encoder", None)
    body = getattr(encoder, "actor_encoder", None) or getattr(encoder, "encoder", None)
    parts = [*body.modules(), *module.pi.modules()] if body and hasattr(module, "pi") else []
    leaves = [part for part in parts if not list(part.children())]
    kinds = [type(leaf).__name__ for leaf in leaves]
    for kind, activation in _ACTIVATIONS.items():
        if kinds == ["Linear", kind] * (len(kinds) // 2) + ["Linear"]:
            layers = []
            for linear in leaves[::2]:
                weights = linear.weight.detach().cpu().numpy().copy()
                biases = linear.bias.detach().cpu().numpy().copy()
                layers.append((weights, biases))
            return layers, activation
    raise ValueError(
        "a Policy holds linear layers with only tanh or only ReLU between them, and this module "
        f"has {kinds or type(module).__name__}. {_USE_PREDICT}"
    )

"""Turns a network that RLlib has trained into a `Policy`, which runs without RLlib or torch."""

from typing import Any

from gymnasium import spaces

from curricula import checks
from econ_env.adapters.parallel import PLANNER
from econ_env.adapters.rllib_env import envs_of
from econ_env.planners.policy import Policy, stored_grids

_ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu"}
_USE_PREDICT = "For any other, give evaluate() an object of your own that has SB3's predict()"


def export_policy(algorithm: Any, module_id: str = PLANNER) -> Policy:
    """One of the algorithm's modules, for `evaluate`, for `workers=` or to `save`.

    The module is RLlib's default for PPO or its masking one, with tanh or ReLU layers. A planner
    carries the cap that the training has reached.
    """
    config = algorithm.config
    module = algorithm.get_module(checks.one_of("module", module_id, config.policies))
    if config._env_to_module_connector or config._module_to_env_connector:
        raise ValueError(f"a Policy cannot hold the training's own connectors. {_USE_PREDICT}")
    if hasattr(algorithm, "open_masks"):  # its clock may have just come from a checkpoint
        algorithm.open_masks()
    found = algorithm.env_runner_group.foreach_env_runner(
        lambda runner: [_describe(env, module.action_space) for env in envs_of(runner)[:1]]
    )
    facts = next(each[0] for each in found if each)
    layers, activation = _layers(module)
    if is_box := isinstance(module.action_space, spaces.Box):
        if not config.normalize_actions:
            raise ValueError(f"a Policy needs normalize_actions=True. {_USE_PREDICT}")
        n_means = module.action_space.shape[0]  # which the spreads follow
        layers[-1] = tuple(array[:n_means] for array in layers[-1])
        facts["action_range"] = [
            float(module.action_space.low[0]),
            float(module.action_space.high[0]),
        ]
    head = "clip" if is_box else "categorical"
    return Policy([layers], activation, head, list(module.action_space.shape), **facts)


def _describe(env: Any, action_space: spaces.Space) -> dict[str, Any]:
    """What a `Policy` must know of the agent that has these actions."""
    if action_space != env.action_spaces.get(PLANNER):
        return {"observation_names": env.game.worker_observation_names}
    return {
        "observation_names": env.game.observation_names,
        "rate_grid": stored_grids(env.game.config.cap_grids),
        "cap_reached": env.cap_reached,
    }


def _layers(module: Any) -> tuple[list[Any], str]:
    """The weights and biases from the observation to the action, and the activation between."""
    encoder = getattr(module, "encoder", None)
    body = getattr(encoder, "actor_encoder", None) or getattr(encoder, "encoder", None)
    parts = [*body.modules(), *module.pi.modules()] if body and hasattr(module, "pi") else []
    leaves = [part for part in parts if not list(part.children())]
    kinds = [type(leaf).__name__ for leaf in leaves]
    for kind, activation in _ACTIVATIONS.items():
        if kinds == ["Linear", kind] * (len(kinds) // 2) + ["Linear"]:
            arrays = ((each.weight, each.bias) for each in leaves[::2])
            return [
                tuple(a.detach().cpu().numpy().copy() for a in two) for two in arrays
            ], activation
    raise ValueError(
        "a Policy holds linear layers with only tanh or only ReLU between them, and this module "
        f"has {kinds or type(module).__name__}. {_USE_PREDICT}"
    )

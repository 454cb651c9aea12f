"""An SB3 model's whole state as arrays and plain data. SB3's own `save` pickles, and omits much."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import ReplayBuffer

from econ_env.adapters.record import Model

_COUNTERS = ("num_timesteps", "_n_updates", "_episode_num")
_LAST = ("_last_obs", "_last_episode_starts")
_REPLAYED = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def learner_state(model: Model) -> dict[str, Any]:
    """Copies of the networks and optimisers."""
    return {
        "weights": {name: _copy(tensor) for name, tensor in weights(model).items()},
        "optimizers": {
            name: {
                str(index): {key: _copy(value) for key, value in slot.items()}
                for index, slot in optimizer.state_dict()["state"].items()
            }
            for name, optimizer in _optimizers(model).items()
        },
    }


def load_learner_state(model: Model, state: Mapping[str, Any]) -> None:
    with torch.no_grad():
        for name, tensor in weights(model).items():
            tensor.copy_(torch.tensor(state["weights"][name]))
    for name, optimizer in _optimizers(model).items():
        slots = {
            int(index): {key: torch.tensor(value) for key, value in slot.items()}
            for index, slot in state["optimizers"][name].items()
        }
        optimizer.load_state_dict(optimizer.state_dict() | {"state": slots})


def experience_state(model: Model) -> dict[str, Any]:
    """Counters, the last observation, the replay buffer and every generator that SB3 draws from."""
    state = {name: getattr(model, name) for name in (*_COUNTERS, *_LAST)}
    state["random"] = {
        "torch": torch.get_rng_state().numpy(),
        "numpy": np.random.get_state(legacy=False),
        "python": random.getstate(),
        "action_space": model.action_space.np_random.bit_generator.state,
    }
    buffer = getattr(model, "replay_buffer", None)
    if buffer is not None:
        filled = {name: getattr(buffer, name)[: buffer.size()] for name in _replayed(buffer)}
        state["replay"] = filled | {"pos": buffer.pos, "full": buffer.full}
    return state


def load_experience_state(model: Model, state: Mapping[str, Any]) -> None:
    for name in (*_COUNTERS, *_LAST):
        setattr(model, name, state[name])
    version, internal, gauss = state["random"]["python"]
    random.setstate((version, tuple(internal), gauss))
    np.random.set_state(state["random"]["numpy"])
    torch.set_rng_state(torch.tensor(state["random"]["torch"]))
    model.action_space.np_random.bit_generator.state = state["random"]["action_space"]
    buffer = getattr(model, "replay_buffer", None)
    if buffer is not None:
        buffer.pos, buffer.full = state["replay"]["pos"], state["replay"]["full"]
        for name in _replayed(buffer):
            getattr(buffer, name)[: buffer.size()] = state["replay"][name]


def weights(model: Model) -> dict[str, torch.Tensor]:
    """Everything that is learned, not copied."""
    tensors = dict(model.policy.state_dict())
    if getattr(model, "log_ent_coef", None) is not None:
        tensors["log_ent_coef"] = model.log_ent_coef
    return tensors


def _replayed(buffer: ReplayBuffer) -> tuple[str, ...]:
    return (*_REPLAYED, "priorities") if hasattr(buffer, "priorities") else _REPLAYED


def _optimizers(model: Model) -> dict[str, torch.optim.Optimizer]:
    owners = {name: getattr(model, name, None) for name in ("policy", "actor", "critic")}
    found = {name: getattr(owner, "optimizer", None) for name, owner in owners.items()}
    found["entropy"] = getattr(model, "ent_coef_optimizer", None)
    return {name: optimizer for name, optimizer in found.items() if optimizer is not None}


def _copy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().numpy().copy()

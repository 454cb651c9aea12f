"""What a model carries of its training: the cap, the workers, and how it was shown its inputs.

A planner means nothing without them. SB3 saves and loads every attribute of a model, so they are
kept in one, as JSON values. Models and their envs are used here without importing their library.
"""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from curricula import checks
from econ_env.planners import Policy
from econ_env.workers.choosing import holds_workers

ATTRIBUTE, FORMAT_VERSION = "econ_env_training", 1
_ARRAY = "__array__"


class Carried(NamedTuple):
    tax_cap: float | None = None  # None where the mask was fully open
    workers: Any = None  # their policy file as bytes, where a network played them
    envs: tuple[dict[str, Any], ...] = ()  # each one's `learned_state`, or one that all share
    normalizer: dict[str, Any] | None = None  # the statistics of SB3's `VecNormalize`
    curriculum: dict[str, Any] | None = None  # a `CurriculumCallback`'s state dict

    @classmethod
    def from_envs(cls, model: Any, curriculum: dict[str, Any] | None = None) -> "Carried":
        """As things stand in the envs that the model trains on."""
        envs, normalizer = model.get_env(), model.get_vec_normalize_env()
        tax_cap, largest = envs.env_method("open_cap", indices=0)[0]
        are_shared = len(set(envs.get_attr("batch_id"))) == 1
        return cls(
            tax_cap if tax_cap < largest else None,
            envs.get_attr("workers", 0)[0].to_array() if envs.has_attr("workers") else None,
            tuple(envs.env_method("learned_state", indices=0 if are_shared else None)),
            normalizer and statistics_of(normalizer),
            curriculum,
        )

    @classmethod
    def within(cls, attributes: Mapping[str, Any]) -> "Carried | None":
        """That among a model's attributes, unless the model has since trained on without it."""
        stored = attributes.get(ATTRIBUTE)
        if stored is None or stored["timesteps"] != attributes["num_timesteps"]:
            return None
        checks.integer("the model's format_version", stored["format_version"], 1, FORMAT_VERSION)
        return cls(**_decoded(stored["carried"]))

    def give_to(self, model: Any) -> None:
        head = {"format_version": FORMAT_VERSION, "timesteps": model.num_timesteps}
        setattr(model, ATTRIBUTE, head | {"carried": _encoded(self._asdict())})

    @property
    def is_of_a_learning_id(self) -> bool:
        return bool(self.envs) and holds_workers(self.envs[0])

    @property
    def policy(self) -> Policy | None:
        return None if self.workers is None else Policy.from_array(self.workers)


def keep_current(model: Any) -> None:
    """Let what the model carries stand for this step too."""
    getattr(model, ATTRIBUTE)["timesteps"] = model.num_timesteps


def statistics_of(normalizer: Any) -> dict[str, Any]:
    names = ("obs_rms", "ret_rms") if normalizer.norm_obs else ("ret_rms",)
    running = {name: dict(vars(getattr(normalizer, name))) for name in names}
    return {"running": running, "epsilon": normalizer.epsilon, "clip": normalizer.clip_obs}


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {_ARRAY: [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    if isinstance(value, dict):
        return {key: _encoded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: Any) -> Any:
    if isinstance(value, dict) and _ARRAY in value:
        dtype, shape, text = value[_ARRAY]
        return np.frombuffer(bytearray(base64.b64decode(text)), dtype).reshape(shape)
    if isinstance(value, dict):
        return {key: _decoded(each) for key, each in value.items()}
    return [_decoded(each) for each in value] if isinstance(value, list) else value

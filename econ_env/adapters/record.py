"""The training record: the cap, the clock, the workers and the scaling that a network was trained
under. A planner means nothing without them. The rates that its actions stand for are in its spaces.

The model owns its record, as one attribute of JSON values, which SB3 saves and loads with the rest.
The same values sit among its optimiser's settings, which is all that `model.policy` and
`set_parameters` bring along. A record names its weights, and is ignored for any others.
"""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from curricula import checks
from curricula.curriculum import Timetable
from econ_env.planners import Policy
from econ_env.workers.choosing import holds_workers

Model: TypeAlias = Any  # an SB3 algorithm or policy, whose library this package never imports
Json: TypeAlias = dict[str, Any]

ATTRIBUTE, FORMAT_VERSION = "econ_env_training", 2
_ARRAY = "__array__"


@dataclass(frozen=True)
class Record:
    tax_cap: float | None = None  # None where the mask was fully open
    workers: NDArray[np.uint8] | None = None  # their policy file, where a network played them
    envs: Sequence[Json] = ()  # each one's `learned_state`, or one that all share
    normalizer: Json | None = None  # the statistics of SB3's `VecNormalize`
    curriculum: Json | None = None  # a `CurriculumCallback`'s state dict
    timetable: Sequence[int] | None = None  # the steps at which the schedule moves and settles
    timesteps: int = 0  # the model's, when this was recorded
    start_time: int = 0  # of that call of `learn`

    @classmethod
    def from_envs(
        cls, model: Model, curriculum: Json | None = None, timetable: Sequence[int] | None = None
    ) -> "Record":
        """Record how things stand in the envs that the model trains on."""
        envs, normalizer = model.get_env(), model.get_vec_normalize_env()
        tax_cap, largest = envs.env_method("open_cap", indices=0)[0]
        are_shared = len(set(envs.get_attr("batch_id"))) == 1
        return cls(
            tax_cap=tax_cap if tax_cap < largest else None,
            workers=envs.get_attr("workers", 0)[0].to_array() if envs.has_attr("workers") else None,
            envs=envs.env_method("learned_state", indices=0 if are_shared else None),
            normalizer=normalizer and statistics_of(normalizer),
            curriculum=curriculum,
            timetable=timetable or timetable_of(envs),
            timesteps=model.num_timesteps,
            start_time=model.start_time,
        )

    @classmethod
    def of(cls, model: Model) -> "Record | None":
        """The record of a model's or a policy's weights, unless later training has outdated it."""
        own, fingerprint = vars(model).get(ATTRIBUTE), _fingerprint(model)
        for stored in (_optimiser_settings(model).get(ATTRIBUTE), own):
            if stored and stored.get("fingerprint") in (fingerprint, None):
                return cls.among(vars(model)) if stored == own else cls._read(stored)
        return None

    @classmethod
    def among(cls, attributes: Mapping[str, Any]) -> "Record | None":
        """The record among a model's attributes, unless the model has trained on without it."""
        stored = attributes.get(ATTRIBUTE)
        if stored is None:
            return None
        record, timesteps = cls._read(stored), attributes["num_timesteps"]
        if stored["format_version"] == 1:  # which was rewritten at every step, and named no call
            return record if timesteps in (0, record.timesteps) else None
        if timesteps == attributes["_num_timesteps_at_start"]:  # the last `learn` has had no step
            return record
        is_kept_up = record.curriculum is not None or record.timesteps == timesteps
        return record if is_kept_up and record.start_time == attributes["start_time"] else None

    @classmethod
    def _read(cls, stored: Json) -> "Record":
        version = stored["format_version"]
        if checks.integer("the model's format_version", version, 1, FORMAT_VERSION) == 1:
            return cls(**_decoded(stored["carried"]), timesteps=stored["timesteps"])
        return cls(**_decoded(stored["record"]))

    def give_to(self, model: Model) -> None:
        """Make this the record of the model's present weights."""
        stored = {"format_version": FORMAT_VERSION, "record": _encoded(vars(self))}
        setattr(model, ATTRIBUTE, stored)
        _optimiser_settings(model)[ATTRIBUTE] = stored
        note_weights(model)

    @property
    def is_of_a_learning_id(self) -> bool:
        return bool(self.envs) and holds_workers(self.envs[0])

    @property
    def workers_policy(self) -> Policy | None:
        return None if self.workers is None else Policy.from_array(self.workers)


def note_weights(model: Model, are_changing: bool = False) -> None:
    """Tie the model's record to its present weights or, during an update, to whatever results."""
    getattr(model, ATTRIBUTE)["fingerprint"] = None if are_changing else _fingerprint(model)


def timetable_of(envs: Any) -> Timetable | None:
    """When the own schedule of an SB3 `VecEnv` moves, in steps that are summed over replicas."""
    own = envs.env_method("mask_timetable", indices=0)[0]
    return own and Timetable(own.moves_at * envs.num_envs, own.settles_at * envs.num_envs)


def statistics_of(normalizer: Any) -> Json:
    """What an SB3 `VecNormalize` has measured."""
    names = ("obs_rms", "ret_rms") if normalizer.norm_obs else ("ret_rms",)
    running = {name: dict(vars(getattr(normalizer, name))) for name in names}
    return {"running": running, "epsilon": normalizer.epsilon, "clip": normalizer.clip_obs}


def _policy_of(model: Model) -> Model:
    return getattr(model, "policy", model)


def _fingerprint(model: Model) -> int:
    """A checksum of the first weights, which is quick enough to take after every update."""
    first = next(_policy_of(model).parameters())
    return zlib.crc32(first.detach().cpu().numpy().tobytes())


def _optimiser_settings(model: Model) -> Json:
    policy = _policy_of(model)
    optimizer = getattr(getattr(policy, "actor", policy), "optimizer", None)
    return optimizer.param_groups[0] if optimizer else {}


def _encoded(value: object) -> Any:
    if isinstance(value, np.ndarray):
        text = base64.b64encode(value.tobytes()).decode()
        return {_ARRAY: [value.dtype.str, list(value.shape), text]}
    if isinstance(value, dict):
        return {key: _encoded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: object) -> Any:
    if isinstance(value, dict) and _ARRAY in value:
        dtype, shape, text = value[_ARRAY]
        return np.frombuffer(bytearray(base64.b64decode(text)), dtype).reshape(shape)
    if isinstance(value, dict):
        return {key: _decoded(each) for key, each in value.items()}
    return [_decoded(each) for each in value] if isinstance(value, list) else value

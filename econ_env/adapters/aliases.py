"""Recognises ids that users have made with `gym.register` from one of ours."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from econ_env.core import user_code

ENTRY_POINT = "econ_env.adapters.single:TaxEnv"
_GYMNASIUMS_OWN = tuple(
    f"gymnasium.envs.{family}"
    for family in ("box2d", "classic_control", "mujoco", "phys2d", "tabular", "toy_text")
)

_MADE: dict[str, Any] = {}  # what each function turned out to make, so that it is called once


def resolve(name: str) -> tuple[str, dict[str, Any]] | None:
    """The id and keywords that `name` stands for, if it is an alias.

    Only an entry point that this process has registered is ever imported, and never `name` itself.
    """
    if (spec := gym.registry.get(name)) is None or not spec.entry_point:
        return None
    if spec.entry_point == ENTRY_POINT:
        keywords = dict(spec.kwargs)
        base = keywords.pop("env_id", None)
    elif str(spec.entry_point).startswith(_GYMNASIUMS_OWN):
        return None
    else:  # such as a function that calls `gym.make`, or its name
        if _MADE.get(name, [None])[0] is not spec:
            env = user_code.call(f"the entry point of {name}", _make, spec)
            _MADE[name] = spec, *_behind(name, env)
        _, base, keywords = _MADE[name]
    if base in (None, name):
        return None
    if spec.max_episode_steps or spec.additional_wrappers:
        raise _changed(name)
    keywords.pop("render_mode", None)
    return base, keywords


def _make(spec: Any) -> Any:
    maker = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    return maker(**spec.kwargs)


def _behind(name: str, env: Any) -> tuple[str | None, dict[str, Any]]:
    if (batch := getattr(env.unwrapped, "_batch", None)) is None:
        return None, {}
    while isinstance(env, OrderEnforcing | PassiveEnvChecker):
        env = env.env
    if f"{type(env).__module__}:{type(env).__name__}" != ENTRY_POINT:
        raise _changed(name)
    return batch.env_id.name, dict(batch.keywords)


def _changed(name: str) -> ValueError:
    return ValueError(
        f"{name} adds a wrapper, a subclass or max_episode_steps to one of our envs, and the "
        "native batch would leave that out. An alias may only set keywords, such as n_periods: "
        "for more, see econ_env.register_economy"
    )

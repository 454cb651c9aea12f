"""Recognises ids that users have made with `gym.register` from one of ours."""

from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from econ_env.core import user_code

ENTRY_POINT = "econ_env.adapters.single:TaxEnv"
_GYMNASIUMS_OWN = tuple(
    f"gymnasium.envs.{family}"
    for family in ("box2d", "classic_control", "mujoco", "phys2d", "tabular", "toy_text")
)


class Target(NamedTuple):
    """The id that an alias stands for, and the keywords that the alias gives it."""

    env_id: str
    keywords: dict[str, Any]


class _Made(NamedTuple):
    """What the function behind a spec turned out to make."""

    spec: EnvSpec
    target: Target | None


_MADE: dict[str, _Made] = {}


def resolve(name: str) -> Target | None:
    """The id and keywords that `name` stands for, or None if it is not an alias.

    Only an entry point that this process has registered is ever imported, and never `name` itself.
    """
    spec = gym.registry.get(name)
    if spec is None or not spec.entry_point or str(spec.entry_point).startswith(_GYMNASIUMS_OWN):
        return None
    target = _named_in(spec) if spec.entry_point == ENTRY_POINT else _made_by(spec)
    if target is None or target.env_id == name:
        return None
    if spec.max_episode_steps or spec.additional_wrappers:
        raise _more_than_keywords(name)
    target.keywords.pop("render_mode", None)
    return target


def _named_in(spec: EnvSpec) -> Target | None:
    """The target that the spec's own keywords name."""
    keywords = dict(spec.kwargs)
    env_id = keywords.pop("env_id", None)
    return None if env_id is None else Target(env_id, keywords)


def _made_by(spec: EnvSpec) -> Target | None:
    """The target of the env that the spec's function makes. The function is called only once."""
    made = _MADE.get(spec.id)
    if made is None or made.spec is not spec:
        env = user_code.call(f"the entry point of {spec.id}", _make, spec)
        made = _Made(spec, _target_of(env, spec.id))
        _MADE[spec.id] = made
    return made.target


def _make(spec: EnvSpec) -> gym.Env | gym.vector.VectorEnv:
    if callable(spec.entry_point):
        return spec.entry_point(**spec.kwargs)
    return load_env_creator(str(spec.entry_point))(**spec.kwargs)


def _target_of(env: gym.Env | gym.vector.VectorEnv, alias: str) -> Target | None:
    """The id and keywords of `env`, or None if it is not one of ours."""
    batch = getattr(env.unwrapped, "_batch", None)
    if batch is None:
        return None
    while isinstance(env, OrderEnforcing | PassiveEnvChecker):
        env = env.env
    if f"{type(env).__module__}:{type(env).__name__}" != ENTRY_POINT:
        raise _more_than_keywords(alias)
    return Target(batch.env_id.name, dict(batch.keywords))


def _more_than_keywords(alias: str) -> ValueError:
    return ValueError(
        f"{alias} adds a wrapper, a subclass or max_episode_steps to one of our envs, and the "
        "native batch would leave that out. An alias may only set keywords, such as n_periods: "
        "for more, see econ_env.register_economy"
    )

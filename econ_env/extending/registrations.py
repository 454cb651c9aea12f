"""Gives a new process all that this one has registered: economies, objectives and Gymnasium ids."""

import dataclasses
from collections.abc import Sequence
from types import ModuleType

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from econ_env.adapters import pickled_calls, registry


def pack(scripts: Sequence[ModuleType]) -> list[bytes]:
    """Pickle every registration, for `pickled_calls.unpack` to repeat in another process.

    `scripts` are the modules which that process must not import.
    """
    calls = registry.registering_calls(registry.ENV_IDS)
    for name, spec in gym.registry.items():
        if name not in registry.ENV_IDS:
            calls.append((_inherit_spec, (_without_scripts(spec, scripts),)))
    return pickled_calls.pack(calls)


def _without_scripts(spec: EnvSpec, scripts: Sequence[ModuleType]) -> EnvSpec:
    """Replace an entry point such as "__main__:MyEnv" with the class itself, which can travel."""
    module, _, name = str(spec.entry_point).partition(":")
    for script in scripts:
        if script.__name__ == module and hasattr(script, name):
            return dataclasses.replace(spec, entry_point=getattr(script, name))
    return spec


def _inherit_spec(spec: EnvSpec) -> None:
    gym.registry[spec.id] = spec

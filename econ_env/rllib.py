"""The games for RLlib. Importing this needs `ray[rllib]`, which nothing else here does."""

from econ_env.adapters.rllib_env import GameEnv, curriculum_callback, start_local_ray
from econ_env.adapters.rllib_export import export_policy

__all__ = ["GameEnv", "curriculum_callback", "export_policy", "start_local_ray"]

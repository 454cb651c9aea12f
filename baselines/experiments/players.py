"""Who plays when a run is judged: its planner, and the env with its workers."""

from typing import Any, NamedTuple

from baselines.experiments.config import RunConfig
from baselines.runs.folder import RunFolder
from baselines.runs.trainer import Policies
from baselines.two_level.casting import fixed_planner
from econ_env.planners import Policy


class Players(NamedTuple):
    planner: Any
    workers: Policy | None  # None where the run trained none

    @classmethod
    def of(cls, config: RunConfig, policies: Policies) -> "Players":
        return cls(policies.get("planner") or fixed_planner(config), policies.get("workers"))

    @classmethod
    def stored(cls, config: RunConfig, folder: RunFolder) -> "Players":
        files = {role: folder.policy_file(role) for role in cls._fields}
        has_workers = config.trains_workers or config.has_learning_id
        needed = files if has_workers else {"planner": files["planner"]}
        found = {role: file for role, file in needed.items() if file.exists()}
        if "planner" not in found and not (config.trains_workers and fixed_planner(config)):
            raise ValueError(f"{files['planner']} is missing: `econ-env train` rewrites it")
        if config.has_learning_id and "workers" not in found:
            raise ValueError(f"{files['workers']} is missing: `econ-env train` rewrites it")
        return cls.of(config, {role: Policy.load(file) for role, file in found.items()})

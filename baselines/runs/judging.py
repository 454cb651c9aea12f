"""What a run is judged with: its planner, its workers and its episodes."""

from dataclasses import replace
from typing import Any

from baselines.configs.config import RunConfig
from baselines.storage.folder import UNTRAINED_ROLE, RunFolder
from baselines.trainers import seeds
from baselines.trainers.base import Policies
from baselines.trainers.game.sides import fixed_planner, workers_settings
from econ_env.evaluation.ladder import UNTRAINED
from econ_env.evaluation.play import Episodes
from econ_env.planners import Policy

PLANNER = "Learned planner"


def name_of(config: RunConfig) -> str:
    """What tables call the run's planner."""
    if config.planner_starts_at >= config.total_timesteps:
        return "First phase"
    return PLANNER if config.hyperparameters.planner_learns else "Fixed planner"


def planner_and_workers(config: RunConfig, policies: Policies) -> tuple[Any, Policy | None]:
    """The workers are None where the run trained none."""
    return policies.get("planner") or fixed_planner(config), policies.get("workers")


def stored_planner_and_workers(config: RunConfig, folder: RunFolder) -> tuple[Any, Policy | None]:
    settings = config.hyperparameters
    is_needed = {"planner": settings.planner_learns, "workers": config.workforce.in_env}
    policies = {}
    for role, needed in is_needed.items():
        if (file := folder.policy_file(role)).exists():
            policies[role] = Policy.load(file)
        elif needed:
            raise ValueError(f"{file} is missing: `econ-env train` rewrites it")
    return planner_and_workers(config, policies)


def with_settings(workers: Policy, config: RunConfig) -> Policy:
    """A run's own workers, with its settings if their file holds none."""
    if workers.learning or not (config.workforce.in_trainer and config.workforce.learn):
        return workers
    return replace(workers, learning=workers_settings(config).standing_at(0))


def final_episodes(
    config: RunConfig, workers: Policy | None, count: int | None = None, seed: int | None = None
) -> Episodes:
    """Episodes that neither trained nor chose the planner, by default the final score's."""
    count = count or config.evaluation.n_final_episodes
    first = seeds.seeds_for(seeds.FINAL, config.seed, count).start if seed is None else seed
    episodes = config.episodes(range(first, first + count), workers)
    return episodes._replace(
        adapt_steps=config.adapt_steps, adapt_rounds=config.evaluation.adapt_rounds
    )


def untrained_planner(config: RunConfig, folder: RunFolder) -> dict[str, Policy]:
    """The network that the run began with, by its name in the ladder, if it kept one."""
    file = folder.policy_file(UNTRAINED_ROLE)
    return {f"{UNTRAINED} {config.algo}": Policy.load(file)} if file.exists() else {}

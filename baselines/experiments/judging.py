"""What a run is judged with: its planner, its workers and its episodes."""

from collections.abc import Mapping
from typing import Any

from baselines.configs.config import RunConfig
from baselines.experiments.comparison import Ladder
from baselines.runs import seeds
from baselines.runs.folder import UNTRAINED_ROLE, RunFolder
from baselines.runs.trainer import Policies
from baselines.two_level.fixed_sides import fixed_planner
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
    is_needed = {"planner": settings.planner_learns, "workers": config.has_learning_id}
    policies = {}
    for role, needed in is_needed.items():
        if (file := folder.policy_file(role)).exists():
            policies[role] = Policy.load(file)
        elif needed:
            raise ValueError(f"{file} is missing: `econ-env train` rewrites it")
    return planner_and_workers(config, policies)


def final_episodes(
    config: RunConfig, workers: Policy | None, count: int | None = None, seed: int | None = None
) -> Episodes:
    """Episodes that neither trained nor chose the planner, by default the final score's."""
    count = count or config.evaluation.n_final_episodes
    first = seeds.seeds_for(seeds.FINAL, config.seed, count).start if seed is None else seed
    episodes = config.episodes(range(first, first + count), workers)
    return episodes._replace(adapt_steps=config.adapt_steps)


def untrained_planner(config: RunConfig, folder: RunFolder) -> dict[str, Policy]:
    """The network that the run began with, by its name in the ladder. Older runs kept none."""
    file = folder.policy_file(UNTRAINED_ROLE)
    return {f"{UNTRAINED} {config.algo}": Policy.load(file)} if file.exists() else {}


def ladder_for(
    config: RunConfig,
    episodes: Episodes,
    workers: Policy | None,
    brief: bool = False,
    more: Mapping[str, Any] | None = None,
) -> Ladder:
    with_own = workers is not None and episodes.keywords.get("workers") is workers
    unadapted = with_own and config.keeps_final and not episodes.adapt_steps
    return Ladder(episodes, brief, unadapted, more)

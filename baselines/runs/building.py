"""From a config to a run in memory."""

from pkgutil import resolve_name

from baselines.configs.algorithms import ALGORITHMS
from baselines.configs.config import RunConfig
from baselines.runs.run import Plan, Run
from baselines.trainers.base import Trainer
from baselines.trainers.game.sides import fixed_planner, starting_workers
from curricula import as_stopper
from econ_env.adapters.batch import PlannerBatch


def new_run(config: RunConfig, scored: bool = True) -> Run:
    settings = config.evaluation
    every = config.first_budget / settings.n_evaluations
    judging = settings.n_episodes, scored, config.keeps_final
    plan = Plan(config.seed, config.total_timesteps, every, *judging)
    return Run(make_trainer(config), plan, as_stopper(config.stopper))


def make_trainer(config: RunConfig) -> Trainer:
    return resolve_name(ALGORITHMS[config.algo].trainer)(config)


def check_files(config: RunConfig) -> None:
    """Raise now if a file that the run needs is missing, or does not fit."""
    if config.workforce.in_trainer:
        starting_workers(config)
        fixed_planner(config)
    elif config.env.get("workers"):
        PlannerBatch(config.env_id, 1, config.env)

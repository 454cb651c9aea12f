"""From a config to a run in memory."""

from baselines.configs.config import RunConfig
from baselines.configs.game_settings import FictitiousSettings, TwoLevelSettings
from baselines.runs.run import Plan, Run
from baselines.trainers.base import Trainer
from baselines.trainers.game.fictitious import FictitiousTrainer
from baselines.trainers.game.sides import fixed_planner, starting_workers
from baselines.trainers.game.trainer import TwoLevelTrainer
from curricula import as_stopper
from econ_env.adapters.batch import PlannerBatch


def new_run(config: RunConfig, scored: bool = True) -> Run:
    settings = config.evaluation
    every = config.first_budget / settings.n_evaluations
    judging = settings.n_episodes, scored, config.keeps_final
    plan = Plan(config.seed, config.total_timesteps, every, *judging)
    return Run(make_trainer(config), plan, as_stopper(config.stopper))


def make_trainer(config: RunConfig) -> Trainer:
    if isinstance(config.hyperparameters, TwoLevelSettings):
        return TwoLevelTrainer(config)
    if isinstance(config.hyperparameters, FictitiousSettings):
        return FictitiousTrainer(config)
    from baselines.trainers.sb3.trainer import SB3Trainer  # so that only it loads torch

    return SB3Trainer(config)


def check_files(config: RunConfig) -> None:
    """Raise now if a file that the run needs is missing, or does not fit."""
    if config.workforce.in_trainer:
        starting_workers(config)
        fixed_planner(config)
    elif config.env.get("workers"):
        PlannerBatch(config.env_id, 1, config.env)

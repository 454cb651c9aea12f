"""Training, tuning and reports. Names load on first use, so that only training imports torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baselines.runs.comparison import compare
    from baselines.runs.training import train
    from baselines.storage.planner import load_planner
    from baselines.suite.running import reference_results, run_suite
    from baselines.suite.tasks import TASKS, Task
    from baselines.trainers.sb3.curriculum import CurriculumCallback
    from baselines.trainers.sb3.saving import restore_training, save_training
    from baselines.trainers.sb3.stopping import StopperCallback
    from baselines.trainers.sb3.vec_env import make_vec_env
    from baselines.tuning.functions import Tuned, tune_schedule

__all__ = [
    "TASKS",
    "CurriculumCallback",
    "StopperCallback",
    "Task",
    "Tuned",
    "compare",
    "load_planner",
    "make_vec_env",
    "reference_results",
    "restore_training",
    "run_suite",
    "save_training",
    "train",
    "tune_schedule",
]

_HOMES = {
    "TASKS": "suite.tasks",
    "Task": "suite.tasks",
    "reference_results": "suite.running",
    "run_suite": "suite.running",
    "CurriculumCallback": "trainers.sb3.curriculum",
    "StopperCallback": "trainers.sb3.stopping",
    "compare": "runs.comparison",
    "load_planner": "storage.planner",
    "make_vec_env": "trainers.sb3.vec_env",
    "restore_training": "trainers.sb3.saving",
    "save_training": "trainers.sb3.saving",
    "train": "runs.training",
    "Tuned": "tuning.functions",
    "tune_schedule": "tuning.functions",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baselines' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baselines.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

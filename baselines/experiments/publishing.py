"""Keeps a run's `summary.json` and `report.html` up to date."""

import time
from importlib.metadata import version
from typing import Any

from baselines.configs.config import RunConfig
from baselines.configs.upgrade import as_written
from baselines.experiments.comparison import Ladder
from baselines.experiments.inputs import with_copies
from baselines.experiments.judging import (
    final_episodes,
    ladder_for,
    name_of,
    planner_and_workers,
    untrained_planner,
)
from baselines.experiments.stored import fingerprint
from baselines.reports.run_report import write_report
from baselines.runs.files import write_json
from baselines.runs.folder import SUMMARY_VERSION, RunFolder
from baselines.runs.rules import has_own_rules, record_rules
from baselines.runs.run import Run
from econ_env import Evaluation
from econ_env.adapters import registry
from econ_env.evaluation.regret import exploitability
from econ_env.evaluation.score import assess, warning_if_dead

RUNNING, FINISHED = "running", "finished"
_HEADLINE = (
    "score",
    "score_interval",
    "mean_return",
    "return_interval",
    "equality",
    "productivity",
)
_ONLY_FOR_TRAINING = ("tax_annealing_schedule", "mask_penalty")
_LIBRARIES = ("econ-env", "numpy", "numba", "gymnasium", "torch", "stable-baselines3")
_FIRST_REPORT_SECONDS, _REPORT_SHARE = 3, 0.04  # reports may take this share of the run's time


class Publisher:
    def __init__(self, run: Run, config: RunConfig, folder: RunFolder) -> None:
        self._run, self._config, self._folder = run, with_copies(config, folder), folder
        episodes = self._config.episodes(range(1))
        self.rules = {"rules": record_rules(episodes)} if has_own_rules(episodes) else {}
        self._identity = {
            **{key: getattr(config, key) for key in ("env_id", "algo", "seed", "total_timesteps")},
            **_fingerprints(config),
            **self.rules,
            "versions": {name: version(name) for name in _LIBRARIES},
        }
        self._selection: Ladder | None = None
        self._judged = self._judge(RUNNING)
        self._summary = self._summarize(RUNNING)
        self._next_report = time.monotonic() + _FIRST_REPORT_SECONDS

    def refresh(self) -> None:
        """Bring the folder's files up to date. Call this after each checkpoint."""
        if not self._run.stop_reason:
            self.publish(RUNNING)

    def publish(self, status: str) -> dict[str, Any]:
        """The counts are always current. Judging and drawing wait until there is time for them."""
        started = time.monotonic()
        if due := status == FINISHED or (started > self._next_report and self._run.history):
            self._judged = self._judge(status)
        self._summary = self._summarize(status)
        write_json(self._folder.summary, self._summary)
        if due:
            write_report([self._folder.path], self._folder.path, figures=status == FINISHED)
            self._next_report = started + (time.monotonic() - started) / _REPORT_SHARE
        return self._summary

    def mark(self, status: str, reason: str) -> None:
        """Say why training broke off, beside the figures of the last checkpoint."""
        write_json(self._folder.summary, self._summary | {"status": status, "stop_reason": reason})

    def _summarize(self, status: str) -> dict[str, Any]:
        run, final = self._run, self._judged["final"]
        return {
            "format_version": SUMMARY_VERSION,
            "status": status,
            "stop_reason": run.stop_reason,
            "timesteps": run.trainer.timesteps,
            **{name: final and final["planners"][0][name] for name in _HEADLINE},
            "best_timesteps": run.best.timesteps,
            "tax_cap": run.trainer.tax_cap,
            "wall_time": round(run.wall_time, 3),
            **self._identity,
            **self._judged,
        }

    def _judge(self, status: str) -> dict[str, Any]:
        run, config, cap = self._run, self._config, self._run.trainer.tax_cap
        planner, workers = planner_and_workers(config, run.best.policies)
        if self._selection is None or self._selection.unadapted:  # the workers have changed
            episodes = config.episodes(run.selection_seeds, workers)
            self._selection = ladder_for(config, episodes, workers, brief=True)
        final = None
        if status == FINISHED:
            untrained = untrained_planner(config, self._folder)
            final = ladder_for(config, final_episodes(config, workers), workers, more=untrained)
        named = {name_of(config): planner}
        judged: dict[str, Any] = {
            "final": final and final.compare(named, cap),
            "selection": self._selection.compare(named, cap),
        }
        if workers and config.has_exact_workers:
            episodes = (final or self._selection).episodes.with_workers(None)
            judged["exploitability"] = exploitability(
                workers, assess(planner, episodes, cap), episodes
            )
        complaints = []
        if final:
            output = judged["final"]["planners"][0]["productivity"]
            complaints = [run.trainer.curriculum.complaint(), warning_if_dead(output, final.episodes)]
        return judged | {"warnings": list(filter(None, complaints))}


def adapted_result(run: Run, config: RunConfig, scored: bool = True) -> Evaluation:
    """The run's row of the final table alone, after any adaptation."""
    planner, workers = planner_and_workers(config, run.best.policies)
    return assess(planner, final_episodes(config, workers), run.trainer.tax_cap, scored)


def _fingerprints(config: RunConfig) -> dict[str, str]:
    """Runs with one `setup` differ only in seed. Runs with one `economy` share a ladder."""
    env_id, plain = registry.find(config.env_id), as_written(config.to_dict())
    keywords = {k: v for k, v in plain["env"].items() if k not in _ONLY_FOR_TRAINING}
    parts = {
        "setup": plain | {"seed": None},
        "economy": [env_id.twin if env_id.continuous else env_id.name, keywords],
    }
    own_workers = config.has_learning_id or (
        config.hyperparameters.plays_workers and not config.has_exact_workers
    )
    if own_workers:  # its ladder plays with them
        parts["economy"] = parts["setup"]
    return {name: fingerprint(part) for name, part in parts.items()}

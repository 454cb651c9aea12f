"""Keeps a run's `summary.json` and `report.html` up to date."""

import time
from importlib.metadata import version
from typing import Any

from baselines.configs.config import FORMAT_VERSION, RunConfig
from baselines.reports.run_report import write_report
from baselines.runs.comparison import Ladder
from baselines.runs.judging import (
    final_episodes,
    name_of,
    planner_and_workers,
    untrained_planner,
)
from baselines.runs.run import Run
from baselines.storage.folder import SUMMARY_VERSION, RunFolder
from baselines.storage.rules import has_own_rules, record_rules
from econ_env.evaluation.adaptation import GaveUpError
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
LIBRARIES = ("econ-env", "numpy", "numba", "gymnasium", "torch", "stable-baselines3")
_FIRST_REPORT_SECONDS, _REPORT_SHARE = 3, 0.04  # reports may take this share of the run's time


class Publisher:
    def __init__(self, run: Run, config: RunConfig, played: RunConfig, folder: RunFolder) -> None:
        """`played` is the config with the run's own copies of its files."""
        self._run, self._config, self._folder = run, played, folder
        episodes = self._config.episodes(range(1))
        self.rules = {"rules": record_rules(episodes)} if has_own_rules(episodes) else {}
        self._identity = {
            **{key: getattr(config, key) for key in ("env_id", "algo", "seed", "total_timesteps")},
            "config_version": FORMAT_VERSION,
            **config.fingerprints(),
            **self.rules,
            "versions": {name: version(name) for name in LIBRARIES},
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
        self._folder.save_summary(self._summary)
        if due:
            write_report([self._folder.path], self._folder.path, figures=status == FINISHED)
            self._next_report = started + (time.monotonic() - started) / _REPORT_SHARE
        return self._summary

    def mark(self, status: str, reason: str) -> None:
        """Say why training broke off, beside the figures of the last checkpoint."""
        self._folder.save_summary(self._summary | {"status": status, "stop_reason": reason})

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
        episodes = config.episodes(run.selection_seeds, workers)
        if config.workforce.learn and episodes.has_networks:  # they change all the time
            self._selection = Ladder.of_no_tax(episodes)
        self._selection = self._selection or Ladder.of(episodes, brief=True)
        named = {name_of(config): planner}
        judged: dict[str, Any] = {"final": None, "selection": self._selection.compare(named, cap)}
        complaints: list[str | None] = []
        if status == FINISHED:
            episodes = final_episodes(config, workers)
            complaints.append(run.trainer.curriculum.complaint())
            try:
                ladder = Ladder.of(episodes, more=untrained_planner(config, self._folder))
                judged["final"] = ladder.compare(named, cap)
            except GaveUpError as error:
                complaints.append(str(error))
            else:
                output = judged["final"]["planners"][0]["productivity"]
                complaints.append(warning_if_dead(output, episodes))
        if workers and config.workforce.can_be_exact:
            episodes = episodes.with_workers(None)
            judged["exploitability"] = exploitability(
                workers, assess(planner, episodes, cap), episodes
            )
        return judged | {"warnings": list(filter(None, complaints))}

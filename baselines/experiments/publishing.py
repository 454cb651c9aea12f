"""Keeps a run's `summary.json` and `report.html` up to date."""

import hashlib
import json
import time
from importlib.metadata import version
from typing import Any

from baselines.experiments.config import RunConfig
from baselines.experiments.standing import PLANNER, Arena
from baselines.reports.run_report import write_report
from baselines.runs import seeds
from baselines.runs.files import write_json
from baselines.runs.folder import SUMMARY_VERSION, RunFolder
from baselines.runs.run import Run
from econ_env.adapters import registry

RUNNING, FINISHED = "running", "finished"
_HEADLINE = (
    "score",
    "score_interval",
    "mean_return",
    "return_interval",
    "equality",
    "productivity",
)
_LIBRARIES = ("econ-env", "numpy", "numba", "gymnasium", "torch", "stable-baselines3")
_FIRST_REPORT_SECONDS, _REPORT_SHARE = 3, 0.04  # drawing may take this share of the run's time


class Publisher:
    def __init__(self, run: Run, config: RunConfig, folder: RunFolder) -> None:
        self._run, self._config, self._folder = run, config, folder
        self._selection = Arena(config, run.selection_seeds, every_objective=False)
        self._next_report = time.monotonic() + _FIRST_REPORT_SECONDS
        self._summary = self._summarize(RUNNING)

    def refresh(self) -> None:
        """Call after each checkpoint."""
        if not self._run.stop_reason:
            self.publish(RUNNING)

    def publish(self, status: str) -> dict[str, Any]:
        self._summary = self._summarize(status)
        write_json(self._folder.summary, self._summary)
        started = time.monotonic()
        if status == FINISHED or (started > self._next_report and self._run.history):
            write_report([self._folder.path], self._folder.path, figures=status == FINISHED)
            self._next_report = started + (time.monotonic() - started) / _REPORT_SHARE
        return self._summary

    def mark(self, status: str, reason: str) -> None:
        """Say why training broke off, beside the figures of the last checkpoint."""
        write_json(self._folder.summary, self._summary | {"status": status, "stop_reason": reason})

    def _summarize(self, status: str) -> dict[str, Any]:
        run, config, cap = self._run, self._config, self._run.trainer.tax_cap
        best, final = {PLANNER: run.best.policies["planner"]}, None
        if status == FINISHED:
            final = final_arena(config).standing(best, cap)
        return {
            "format_version": SUMMARY_VERSION,
            "status": status,
            "stop_reason": run.stop_reason,
            "timesteps": run.trainer.timesteps,
            **{name: final and final["planners"][0][name] for name in _HEADLINE},
            "best_timesteps": run.best.timesteps,
            "tax_cap": cap,
            "wall_time": round(run.wall_time, 3),
            **{key: getattr(config, key) for key in ("env_id", "algo", "seed", "total_timesteps")},
            **_fingerprints(config),
            "versions": {name: version(name) for name in _LIBRARIES},
            "final": final,
            "selection": self._selection.standing(best, cap),
        }


def final_arena(config: RunConfig, n_episodes: int | None = None) -> Arena:
    """The episodes behind the published score, which neither trained nor chose the planner."""
    count = n_episodes or config.evaluation.n_final_episodes
    return Arena(config, seeds.seeds_for(seeds.FINAL, config.seed, count))


def _fingerprints(config: RunConfig) -> dict[str, str]:
    """Runs with one `setup` differ only in seed. Runs with one `economy` share a ladder."""
    env_id = registry.find(config.env_id)
    keywords = {k: v for k, v in config.env.items() if k != "tax_annealing_schedule"}
    parts = {
        "setup": config.to_dict() | {"seed": None},
        "economy": [env_id.twin if env_id.continuous else env_id.name, keywords],
    }
    return {
        name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:12]
        for name, part in parts.items()
    }

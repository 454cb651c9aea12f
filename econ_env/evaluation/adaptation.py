"""Lets workers learn under a frozen planner before it is scored.

Workers who have not yet adapted to a tax keep their old habits, which flatters it.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from curricula import as_schedule
from curricula.schedules import is_code
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import Player
from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.learning.settings import Pace, settles_at
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import Recorded
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import load_workers

FINAL_RATE, _FALLING_SHARE = 0.1, 0.3  # a round's learning rate falls at the end, to steady a score
_MAX_ENVS, _MAX_WORKERS, _MIN_EPISODES = 32, 3200, 10
_SEED_OFFSET = 2**38
_CLOSE_ENOUGH = 0.03  # of a figure, or of the output with no tax
_WATCHED = ("mean_return", "workers_return")


class Adapted(NamedTuple):
    workers: Policy
    n_steps: int
    settled: bool
    curve: list[dict[str, float]]  # the means of each whole episode in which they learned


class Adaptation:
    """A copy of the episodes' workers, who learn in other episodes, `adapt_steps` in a round."""

    def __init__(self, planner: Player, episodes: Episodes, tax_cap: float | None) -> None:
        self._planner, self._episodes, self._tax_cap = planner, episodes, tax_cap
        config = episodes.config
        most = min(_MAX_ENVS, _MAX_WORKERS // config.n_workers)
        n_envs = max(1, min(most, episodes.adapt_steps // (_MIN_EPISODES * config.n_periods)))
        keywords = episodes.keywords | {"workers_learn": True, "learning": _going_on(config)}
        self._batch = PlannerBatch(episodes.env_id, n_envs, keywords)
        self._workers = cast(LearningWorkers, self._batch.workers)
        self.n_rounds, self._n_steps, self._curve = 0, 0, list[dict[str, float]]()
        if isinstance(planner, Planner):
            planner.start(episodes.seed + _SEED_OFFSET)

    def until_settled(self) -> Adapted:
        """Play rounds until the workers settle, or just one if all rounds could not settle them."""
        self.play_round()
        n_rounds, config = self._episodes.adapt_rounds, self._batch.config
        if n_rounds * self._workers.n_decisions >= config.decisions_to_settle:
            while self.n_rounds < n_rounds and not self.settled:
                self.play_round()
        return self.result()

    def result(self) -> Adapted:
        return Adapted(self._workers.policy, self._n_steps, self.settled, self._curve)

    @property
    def settled(self) -> bool:
        """Whether both sides' returns stayed level from the middle third to the last."""
        bonus_ends = settles_at(self._workers.settings.ent_coef)  # until then, they still change
        if self._workers.n_decisions < max(bonus_ends, self._batch.config.decisions_to_settle):
            return False
        return all(is_level([row[name] for row in self._curve]) for name in _WATCHED)

    def play_round(self) -> None:
        batch, workers, length = self._batch, self._workers, self._episodes.adapt_steps
        self.n_rounds, end = self.n_rounds + 1, self._n_steps + length
        while self._n_steps < end:
            begin_episodes(batch, self._episodes.seed + _SEED_OFFSET + self._n_steps, self._tax_cap)
            pace = workers.settings.pace_at(workers.n_decisions)
            left = (end - self._n_steps) / length
            share = FINAL_RATE + (1 - FINAL_RATE) * min(left / _FALLING_SHARE, 1)
            workers.pace, rewards = pace._replace(learning_rate=share * pace.learning_rate), []
            for _ in play_periods(self._planner, batch):
                rewards.append(batch.economy.outcome["reward"].mean().item())
                self._n_steps += batch.n_envs
                if self._n_steps >= end:
                    break
            if batch.at_horizon().all():
                means = zip(_WATCHED, (sum(rewards), workers.returns.mean().item()), strict=True)
                self._curve.append({"timesteps": self._n_steps, **dict(means)})
        workers.learn()

    def state_dict(self) -> dict[str, Any]:
        """The state between two rounds."""
        return {
            "n_rounds": self.n_rounds,
            "n_steps": self._n_steps,
            "curve": self._curve,
            "workers": self._batch.shared_state(),
            "planner": self._planner.state_dict() if isinstance(self._planner, Planner) else {},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.n_rounds, self._n_steps = state["n_rounds"], state["n_steps"]
        self._curve = state["curve"]
        self._batch.load_shared_state(state["workers"])
        if isinstance(self._planner, Planner):
            self._planner.load_state_dict(state["planner"])


def is_level(values: list[float]) -> bool:
    """Whether the last third's mean is that of the middle third, to within 3% or its own noise."""
    if len(values) < 6:
        return False
    _, middle, last = np.array_split(values, 3)
    noise = 2 * np.sqrt(np.mean(np.diff(last) ** 2) / len(last))  # two standard errors
    return bool(abs(last.mean() - middle.mean()) <= max(_CLOSE_ENOUGH * abs(last.mean()), noise))


def _going_on(config: Any) -> dict[str, Any]:
    """The `learning` keyword, whose schedules must not start again for workers who have learned."""
    learning = dict(config.learning)
    if config.workers is not None:
        own = load_workers(config.workers).learning or {}
        for name in learning.keys() & Pace._fields:
            schedule = as_schedule(learning[name])
            if is_code(schedule) or settles_at(schedule):
                learning[name] = own.get(name, schedule(settles_at(schedule)))
    return learning


def check_taught(episodes: Episodes, n_steps: int, rates: Floats, output: float) -> None:
    """Refuse the `output` of workers who began from nothing, unless they have had time to learn.

    They have when their first schedules are over, or when exact workers produce about as much.
    """
    config, exact = episodes.config, episodes.without_learning()
    batch, settings = next(exact._replace(n_episodes=1).batches(as_game=True)), config.settings(1)
    per_step = config.n_workers * batch.game.announce(batch.government.rates, batch.everyone)
    needed = (settings.first_lessons or settles_at(settings.ent_coef)) / per_step
    if n_steps >= needed:
        return
    if batch.game.exact:
        best, untaxed = (
            exact.play(Recorded(r)).outcomes["productivity"] for r in (rates, 0 * rates)
        )
        if abs(output - best.mean()) <= _CLOSE_ENOUGH * untaxed.mean():
            return
    raise ValueError(
        "these workers started from nothing, and have not learned enough for their returns to mean "
        f"anything: raise adapt_steps to {math.ceil(needed):,}, or pass trained workers"
    )

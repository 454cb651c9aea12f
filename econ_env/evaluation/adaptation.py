"""Lets workers learn under a frozen planner before it is scored.

Workers who have not yet adapted to a tax keep their old habits, which flatters it. Others get
stuck, and would do much better by the script or the shipped policy. Shipped workers then take over.
"""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from curricula import as_schedule
from curricula.schedules import is_code
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.rate_setters import Player
from econ_env.base.game import Game
from econ_env.economics.brackets import Floats
from econ_env.evaluation.play import Episodes, begin_episodes, play_periods
from econ_env.learning.settings import Pace, settles_at
from econ_env.planners import Planner, Policy
from econ_env.planners.simple import Recorded
from econ_env.workers.base import Workers
from econ_env.workers.learning import LearningWorkers
from econ_env.workers.policies import fits, load_workers
from econ_env.workers.switching import N_EPISODES, Trials, would_gain_together

FINAL_RATE, _FALLING_SHARE = 0.1, 0.3  # a round's learning rate falls at the end, to steady a score
_MAX_ENVS, _MAX_WORKERS, _MIN_EPISODES = 32, 3200, 10
_SEED_OFFSET, _TRIALS_OFFSET = 2**38, 2**36
_CLOSE_ENOUGH = 0.03  # of a figure, or of the output with no tax
_WATCHED = ("mean_return", "workers_return")


class GaveUpError(ValueError):
    """Workers got stuck as they adapted, so that a planner's welfare with them means nothing."""


class Adapted(NamedTuple):
    workers: Policy
    n_steps: int
    settled: bool
    curve: list[dict[str, float]]  # the means of each whole episode in which they learned
    shortfall: str | None = None  # how one of them would do much better, if they gave up
    were_relieved: bool = False  # whether the shipped workers took over

    def check(self) -> None:
        """Refuse workers who gave up."""
        if self.shortfall:
            raise GaveUpError(
                f"the workers gave up as they adapted, so there is no welfare: {self.shortfall}. "
                "That is their learning's fault, and not the tax's. Raise adapt_steps, or start "
                "from other workers"
            )


class Adaptation:
    """A copy of the episodes' workers, who learn in other episodes, `adapt_steps` in a round."""

    def __init__(self, planner: Player, episodes: Episodes, tax_cap: float | None) -> None:
        self._planner, self._episodes, self._tax_cap = planner, episodes, tax_cap
        self._begin_with(episodes)
        self.n_rounds, self._n_steps, self._curve = 0, 0, list[dict[str, float]]()
        self._shortfall: str | None = None  # after the last round
        self._were_relieved = False
        self._watches_workers = bool(episodes.config.relief) and not episodes.keeps_workers
        relief = load_workers(episodes.config.relief) if self._watches_workers else None
        self._relief = relief if relief and fits(relief, self._batch.game) else None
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
        outcome = self.settled, self._curve, self._shortfall, self._were_relieved
        return Adapted(self._workers.policy, self._n_steps, *outcome)

    @property
    def settled(self) -> bool:
        """Whether nobody is stuck, and both sides' returns have stayed level."""
        bonus_ends = settles_at(self._workers.settings.ent_coef)  # until then, they still change
        if self._workers.n_decisions < max(bonus_ends, self._batch.config.decisions_to_settle):
            return False
        are_level = all(is_level([row[name] for row in self._curve]) for name in _WATCHED)
        return are_level and not self._shortfall

    def play_round(self) -> None:
        """Let the workers learn. The first time that they are stuck, the shipped ones take over."""
        self.n_rounds += 1
        self._learn()
        self._shortfall = self._find_shortfall()
        if self._need_relief():
            self._relieve()
            self._learn()
            self._shortfall = self._find_shortfall()

    def _begin_with(self, episodes: Episodes) -> None:
        config = episodes.config
        most = min(_MAX_ENVS, _MAX_WORKERS // config.n_workers)
        n_envs = self._episodes.adapt_steps // (_MIN_EPISODES * config.n_periods)
        keywords = episodes.keywords | {"workers_learn": True, "learning": _going_on(config)}
        self._batch = PlannerBatch(episodes.env_id, max(1, min(most, n_envs)), keywords)
        self._workers = cast(LearningWorkers, self._batch.workers)

    def _need_relief(self) -> bool:
        if not self._relief or self._were_relieved:
            return False
        if self._shortfall:
            return True
        game, play = self._trial_ground(range(N_EPISODES))
        return would_gain_together(game, self._workers.policy, self._relief, play)

    def _relieve(self) -> None:
        """Go on with the shipped workers, who learn by their own settings."""
        keywords = dict(self._episodes.env_kwargs or {})
        keywords["workers"] = self._relief
        keywords["learning"] = {"n_threads": self._workers.settings.n_threads}
        self._begin_with(self._episodes._replace(env_kwargs=keywords))
        self._were_relieved, self._curve = True, []

    def _find_shortfall(self) -> str | None:
        """How a worker would do much better under this planner by another rule, if one would."""
        config, policy = self._batch.config, self._workers.policy
        if not self._watches_workers:
            return None
        trials = Trials(config.n_workers, [None, self._relief] if self._relief else [None])
        game, play = self._trial_ground(trials.seeds(0))
        shortfall = trials.largest_shortfall(game, policy, play)
        return None if shortfall is None else str(shortfall)

    def _trial_ground(self, numbers: Iterable[int]) -> tuple[Game, Callable[[Workers], None]]:
        """A game for the trials' episodes of these numbers, and what lets workers play them."""
        seeds = [self._episodes.seed + _SEED_OFFSET + _TRIALS_OFFSET + each for each in numbers]
        keywords = self._episodes.with_workers(self._workers.policy).keywords
        batch = PlannerBatch(self._episodes.env_id, len(seeds), keywords)
        is_baseline = isinstance(self._planner, Planner)  # which may remember these episodes
        planner = copy.deepcopy(self._planner) if is_baseline else self._planner

        def play(workers: Workers) -> None:
            batch.workers = workers
            begin_episodes(batch, seeds, self._tax_cap)
            list(play_periods(planner, batch))

        return batch.game, play

    def _learn(self) -> None:
        batch, workers, length = self._batch, self._workers, self._episodes.adapt_steps
        end = self._n_steps + length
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
            "shortfall": self._shortfall,
            "were_relieved": self._were_relieved,
            "workers": self._batch.shared_state(),
            "planner": self._planner.state_dict() if isinstance(self._planner, Planner) else {},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.n_rounds, self._n_steps = state["n_rounds"], state["n_steps"]
        if state.get("were_relieved"):
            self._relieve()
        self._curve = state["curve"]
        self._shortfall = state.get("shortfall")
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

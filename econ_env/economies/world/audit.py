"""What a planner's welfare comes to once workers time their building.

Only a worker's final coin counts, and wood and stone keep for ever. So a worker who thinks ahead
builds when the tax is low. Ours never learn that, and a planner can profit from it. The audit
offers them `habits`. In turn, each keeps the one that raises its own utility most, until none wants
to change. Those choices are made on other episodes than the scored ones.
"""

import itertools
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from econ_env.adapters.batch import PlannerBatch
from econ_env.economics.brackets import Floats
from econ_env.economies.world.game import WorldGame
from econ_env.economies.world.habits import Habit, habits_for, impose
from econ_env.evaluation.intervals import mean_interval
from econ_env.evaluation.play import Episodes, Played, begin_episodes, play_periods
from econ_env.evaluation.result import Audited

# Habits race in heats, each of so many episodes, which so many go on from. The last one must then
# lead on episodes of its own, by more than chance.
_HEATS, _N_FINAL = ((10, 3), (20, 1)), 48
_MOST_GROUPS, _MOST_TURNS_EACH = 8, 3
_WORKERS_AT_ONCE = 1024
_SEED_OFFSET = 2**37

Profile = Sequence[Habit]  # one for each worker


def audit(
    planner: Any, episodes: Episodes, tax_cap: float | None, played: Played
) -> Audited | None:
    """None where a user's function plays the workers, since it may keep its own count of goods."""
    if callable(episodes.config.workers):
        return None
    profile = _Search(planner, episodes, tax_cap).settled_habits(played.rates)
    names = [None if habit == Habit.none(len(habit.ceilings)) else habit.name for habit in profile]
    if not any(names):
        gains = np.zeros((episodes.n_episodes, len(names)))
        return Audited(played.outcomes["welfare"][:, -1], played.returns, gains, names)

    def play(habits: Profile) -> Any:
        return episodes.play(planner, tax_cap, lambda each: _impose(each, [habits] * each.n_envs))

    before, after = play([Habit.none(episodes.config.n_periods)] * len(names)), play(profile)
    gains = after.workers_returns - before.workers_returns
    return Audited(after.outcomes["welfare"][:, -1], after.returns, gains, names)


class _Search:
    def __init__(self, planner: Any, episodes: Episodes, tax_cap: float | None) -> None:
        self._planner, self._episodes, self._tax_cap = planner, episodes, tax_cap
        self._config, self._seed = episodes.config, episodes.seed + _SEED_OFFSET
        episodes.prepare(planner)

    def settled_habits(self, rates: Floats) -> Profile:
        """In a crowd, workers of like pay follow the one in their middle, who chooses alone."""
        config = self._config
        by_pay = np.argsort(config.payments, kind="stable")[::-1]
        groups = np.array_split(by_pay, min(config.n_workers, _MOST_GROUPS))
        profile, n_content = [Habit.none(config.n_periods)] * config.n_workers, 0
        for group in itertools.chain(*[groups] * _MOST_TURNS_EACH):
            worker = group[len(group) // 2]
            offered = habits_for(config.payments[worker], rates, config.bracket_cutoffs)
            if better := self._better_habit(profile, worker, offered):
                profile = [better if i in group else own for i, own in enumerate(profile)]
            if (n_content := 1 if better else n_content + 1) == len(groups):
                break
        return profile

    def _better_habit(self, profile: Profile, worker: int, offered: list[Habit]) -> Habit | None:
        totals = {habit: 0.0 for habit in offered if habit != profile[worker]}
        for n_episodes, n_kept in _HEATS:
            gains = self._gains(profile, worker, list(totals), n_episodes).sum(axis=1)
            totals = {
                k: total + gain for (k, total), gain in zip(totals.items(), gains, strict=True)
            }
            best = sorted(totals, key=totals.__getitem__, reverse=True)[:n_kept]
            if not (totals := {habit: totals[habit] for habit in best if totals[habit] > 0}):
                return None
        interval = mean_interval(self._gains(profile, worker, best, _N_FINAL)[0])
        return best[0] if interval and interval[0] > 0 else None

    def _gains(self, profile: Profile, worker: int, habits: list[Habit], n_episodes: int) -> Floats:
        """What the worker gains by each habit in fresh episodes, (habits, episodes)."""
        seeds, self._seed = range(self._seed, self._seed + n_episodes), self._seed + n_episodes
        changed = ([*profile[:worker], habit, *profile[worker + 1 :]] for habit in habits)
        trials = list(itertools.product([profile, *changed], seeds))
        size, utilities = max(1, _WORKERS_AT_ONCE // len(profile)), []
        for first in range(0, len(trials), size):
            profiles, own_seeds = zip(*trials[first : first + size], strict=True)
            batch = PlannerBatch(
                self._episodes.env_id, len(profiles), self._episodes.keywords, True
            )
            begin_episodes(batch, own_seeds, self._tax_cap)
            _impose(batch, profiles)
            list(play_periods(self._planner, batch))
            utilities += cast(Any, batch.workers).returns[:, worker].tolist()
        loyal, *others = np.reshape(utilities, (-1, n_episodes))
        return np.reshape(others, (-1, n_episodes)) - loyal


def _impose(batch: PlannerBatch, profiles: Sequence[Profile]) -> None:
    impose(cast(WorldGame, batch.game), profiles)

"""Finds workers who would do much better by another rule, each alone or all together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.economics.brackets import Floats
from econ_env.planners import Policy
from econ_env.workers.base import Workers
from econ_env.workers.fixed import FixedWorkers
from econ_env.workers.policies import act_by_policy

N_EPISODES = 8  # of each trial
_MOST_TRIED = 4  # workers, in a crowd
# A gain is much if it is this share of what the other rule earns, and this much utility, which is
# about that of a first four houses. It must also lie this many standard errors above that.
_MUCH_SHARE, _MUCH_UTILITY, _N_ERRORS = 0.5, 30.0, 1.0
_MUCH_FOR_EACH = 8.0  # of utility, where all switch together: about that of a first house


class Switch(NamedTuple):
    """A worker who follows another rule: a policy, or else the script."""

    worker: int
    rule: Policy | None


class Shortfall(NamedTuple):
    worker: int
    by_script: bool
    own_utility: float
    other_utility: float

    def __str__(self) -> str:
        rule = "the script" if self.by_script else "the shipped policy"
        return (
            f"worker {self.worker} has a utility of {self.own_utility:.0f}, and would have "
            f"{self.other_utility:.0f} by following {rule}"
        )


class Trials:
    """Some workers each try each of the `rules`, in the same episodes as when nobody switches."""

    def __init__(self, n_workers: int, rules: Sequence[Policy | None]) -> None:
        tried = np.linspace(0, n_workers - 1, min(n_workers, _MOST_TRIED)).round().astype(int)
        self._switches = [Switch(worker, rule) for rule in rules for worker in tried.tolist()]

    def seeds(self, first: int) -> list[int]:
        """The seed of each replica that the trials need."""
        return [*range(first, first + N_EPISODES)] * (1 + len(self._switches))

    def largest_shortfall(
        self, game: Game, policy: Policy, play: Callable[[Workers], None]
    ) -> Shortfall | None:
        """The switch that gains most, if that is much. `play` lets workers play the episodes."""
        workers = _Switching(game, policy, self._switches)
        play(workers)
        loyal, *switched = workers.returns.reshape(-1, N_EPISODES, game.config.n_workers)
        found = []
        for (worker, rule), utilities in zip(self._switches, switched, strict=True):
            own, other = loyal[:, worker], utilities[:, worker]
            error = (other - own).std(ddof=1) / np.sqrt(N_EPISODES)
            much = max(_MUCH_SHARE * other.mean(), _MUCH_UTILITY)
            if (other - own).mean() - _N_ERRORS * error > much:
                found.append(Shortfall(worker, rule is None, own.mean(), other.mean()))
        return max(found, key=lambda each: each.other_utility - each.own_utility, default=None)


def would_gain_together(
    game: Game, policy: Policy, rule: Policy, play: Callable[[Workers], None]
) -> bool:
    """Whether the workers' mean utility would be much higher if all of them followed `rule`.

    Where everyone has stopped, nobody gains much by starting alone, with no one to trade with.
    """
    own, other = FixedWorkers(game, policy), FixedWorkers(game, rule)
    play(own)
    play(other)
    gain = other.returns.mean() - own.returns.mean()
    return bool(gain > max(_MUCH_SHARE * other.returns.mean(), _MUCH_FOR_EACH))


class _Switching(FixedWorkers):
    """All follow `policy`, except that each block of replicas after the first has one switch."""

    def __init__(self, game: Game, policy: Policy, switches: Sequence[Switch]) -> None:
        super().__init__(game, policy)
        self._followers: dict[Policy | None, Flags] = {}  # of each rule, (B, N)
        for block, (worker, rule) in enumerate(switches, start=1):
            followers = self._followers.setdefault(rule, np.zeros(self.returns.shape, bool))
            followers[block * N_EPISODES : (block + 1) * N_EPISODES, worker] = True

    def _act(self, rates: Floats, which: Flags) -> None:
        game = self.game
        super()._act(rates, which)
        actions = game.worker_actions.copy()
        for rule, followers in self._followers.items():
            replicas = np.asarray(followers.any(axis=1))
            if rule is None:
                game.script_actions(rates, replicas)
            else:
                act_by_policy(rule, game, replicas)
            actions[followers] = game.worker_actions[followers]
        game.worker_actions[...] = actions

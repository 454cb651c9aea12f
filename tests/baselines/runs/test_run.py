"""The rules for the best policy and for stopping, on a trainer whose results are scripted."""

from types import SimpleNamespace

import numpy as np

from baselines.runs.run import Plan, Run
from baselines.trainers import seeds
from curricula import as_stopper


class Scripted:
    """Policy k returns `selection[k]` on the selection seeds, and `fresh[k]` on any others."""

    steps_per_update, tax_cap, timesteps = 1, 1.0, 0

    def __init__(self, selection, fresh, opens_at=0):
        self.selection, self.fresh, self.opens_at, self.seen = selection, fresh, opens_at, set()

    @property
    def mask_opening(self):
        return self.timesteps < self.opens_at

    def advance(self, n_steps):
        self.timesteps += n_steps
        return {}

    def policies(self):
        return {"planner": self.timesteps}

    def diagnose(self, seeds, result):
        return {}

    def learner_state(self):
        return {}

    def evaluate(self, episodes, policies=None, scored=False):
        self.seen.add(episodes)
        table = self.selection if episodes == seeds.seeds_for(seeds.SELECTION, 0, 5) else self.fresh
        value = table[(policies or self.policies())["planner"]]
        return SimpleNamespace(
            mean_return=value, score=None, equality=0, productivity=0, rates=np.zeros((1, 1, 1))
        )


def finish(trainer, stopper="none"):
    run = Run(trainer, Plan(0, len(trainer.selection) - 1, 1, 5), as_stopper(stopper))
    while not run.stop_reason:
        run.step()
    return run


def test_a_peak_counts_only_once_fresh_seeds_confirm_it():
    trainer = Scripted(selection=[0, 1, 9, 2, 1], fresh=[0, 1, 0, 2, 9])
    run = finish(trainer)
    assert [row["best_timesteps"] for row in run.history] == [0, 1, 1, 3, 3]
    assert len({seed for episodes in trainer.seen for seed in episodes}) == 5 * (1 + 3)
    assert run.stop_reason == "total_timesteps"


def test_a_plateau_waits_for_the_mask():
    run = finish(Scripted([0] * 20, [0] * 20, opens_at=8), {"name": "plateau", "patience": 3})
    assert run.trainer.timesteps == 11
    assert run.stop_reason.startswith("plateau")


def test_no_episode_serves_two_purposes_or_two_run_seeds():
    ranges = [seeds.seeds_for(purpose, seed, 1000) for purpose in range(4) for seed in range(20)]
    assert len({seed for each in ranges for seed in each}) == 4 * 20 * 1000

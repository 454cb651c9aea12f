"""Ways to play the world in tests."""

import numpy as np

import econ_env
from econ_env.economies.world.actions import ACTION_NAMES

WORLD = "GatherTradeBuild-v0"


def random_actions(rng, masks):
    """Legal actions, with building and moving far likelier than any one order."""
    odds = np.array([1, 30, *[1] * 44, 6, 6, 6, 6])
    return (masks * odds / rng.exponential(size=masks.shape)).argmax(axis=-1)


class Drawn:
    """A tiny world whose rows show the workers as digits. Nothing restocks, nobody has a bonus."""

    def __init__(self, *rows, n_envs=1, rate=0.0, **keywords):
        cells = {s: (r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s.isdigit()}
        defaults = {
            "layout": ["".join("." if s.isdigit() else s for s in row) for row in rows],
            "start_positions": [cells[digit] for digit in sorted(cells)],
            "build_payments": 20,
            "gather_bonus": 0,
            "regen_prob": 0,
        }
        self.batch = econ_env.make_batch(
            WORLD, n_envs, 0, planner=[rate] * 7, **defaults | keywords
        )
        self.step = self.batch.reset()

    def play(self, *ticks):
        """Each tick names the first workers' actions, such as "right build". The rest wait."""
        for tick in ticks:
            actions = np.zeros(self.step.worker_rewards.shape, int)
            actions[:, : len(tick.split())] = [ACTION_NAMES.index(name) for name in tick.split()]
            self.step = self.batch.step(actions)
        return self

    def __getitem__(self, name):
        return self.batch.snapshot()[name][0].tolist()

    def allows(self, worker, action):
        return self.batch.worker_masks[0, worker, ACTION_NAMES.index(action)]

    def seen_by(self, worker):
        values = self.step.worker_obs[0, worker].tolist()
        return dict(zip(self.batch.worker_observation_names, values, strict=True))

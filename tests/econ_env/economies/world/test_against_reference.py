"""Seeded random play, tick by tick beside the plain-Python engine."""

import numpy as np
import pytest

import econ_env
from tests.reference.world import World
from tests.reference.world_play import WORLD, random_actions


def crowded_world(rng, n_workers):
    grid = rng.choice(list(".WS@"), rng.integers(6, 10, size=2), p=[0.55, 0.2, 0.2, 0.05])
    return {
        "layout": ["".join(row) for row in grid],
        "start_positions": rng.permutation(np.argwhere(grid != "@"))[:n_workers].tolist(),
        "build_payments": rng.uniform(5, 150, n_workers).tolist(),
        "starting_coin": rng.choice([0, 12.3]),
        "period_length": 30,
    }


def luck(before, after):
    """The chance outcomes of a tick, read from the fast engine."""
    moved = (before["position"] != after["position"]).any(axis=1)
    gathered = sum(after[name] - before[name] for name in ("wood_gathered", "stone_gathered"))
    restocked = set(map(tuple, np.argwhere(after["stocked"]).tolist()))
    return np.argsort(~moved).tolist(), np.flatnonzero(gathered == 2).tolist(), restocked


@pytest.mark.parametrize("welfare", ["equality_productivity", "inverse_income_utility"])
@pytest.mark.parametrize("n_workers", [2, 4, 9])
def test_the_engines_agree(n_workers, welfare):
    rng = np.random.default_rng([n_workers, len(welfare)])
    keywords, everyone = crowded_world(rng, n_workers), range(n_workers)
    env = econ_env.parallel_env(WORLD, regen_prob=0.1, welfare=welfare, **keywords)
    slow, (seen, _) = World(**keywords), env.reset(seed=1)
    workers, objective = env.agents[1:], getattr(slow, welfare)
    while env.agents:
        masks = np.array([seen[worker]["action_mask"] for worker in workers])
        assert masks.tolist() == [[slow.allows(i, a) for a in range(50)] for i in everyone]
        actions = random_actions(rng, masks | (rng.random() < 0.2))  # some of them masked
        levels = rng.integers(21, size=7)
        if slow.now % 30 == 0:
            rates = levels / 20
        before, old = env.snapshot(), [objective(), *map(slow.utility, everyone)]
        seen, rewards, *_ = env.step(dict(zip(workers, actions, strict=True), planner=levels))
        after = env.snapshot()
        slow.tick(actions.tolist(), rates, *luck(before, after))
        new = [objective(), *map(slow.utility, everyone)]
        assert list(rewards.values()) == pytest.approx(np.subtract(new, old), abs=1e-9)
        assert_same(after, slow)
    assert slow.n_trades > 5
    assert len(slow.houses) > 5


def assert_same(fast, slow):
    everyone = range(len(slow.workers))
    assert fast["position"].tolist() == [list(worker.position) for worker in slow.workers]
    assert fast["coin"] == pytest.approx([slow.coin(i) for i in everyone], abs=1e-9)
    assert fast["wood"].tolist() == [slow.held(i, "W") for i in everyone]
    assert fast["stone"].tolist() == [slow.held(i, "S") for i in everyone]
    assert fast["labor"].tolist() == [worker.labor for worker in slow.workers]
    assert set(map(tuple, np.argwhere(fast["stocked"]))) == slow.stocked
    owners = fast["house_owner"]
    assert {tuple(at): owners[tuple(at)] for at in np.argwhere(owners >= 0)} == slow.houses


@pytest.mark.parametrize(("n_workers", "view"), [(2, "full"), (4, "compact"), (100, "compact")])
def test_coin_and_goods_are_conserved_and_never_negative(n_workers, view):
    keywords = {"n_workers": n_workers, "n_periods": 4, "starting_coin": 7, "regen_prob": 0.2}
    batch = econ_env.make_batch(WORLD, 4, seed=0, worker_view=view, **keywords)
    rng, step, space = np.random.default_rng(0), batch.reset(), batch.worker_observation_space
    while not step.done:
        step = batch.step(random_actions(rng, batch.worker_masks), rng.integers(21, size=(4, 7)))
        assert space.low[0] <= step.worker_obs.min() <= step.worker_obs.max() <= space.high[0]
        now = batch.snapshot()
        minted = 7 + now["built"] * now["build_payment"]
        assert now["coin"].sum(axis=1) == pytest.approx(minted.sum(axis=1))
        assert (now["coin"] - now["coin_in_escrow"] >= 0).all()
        for good in ("wood", "stone"):
            assert (now[good] >= 0).all()
            assert ((now[f"{good}_gathered"] - now["built"] - now[good]).sum(axis=1) == 0).all()
    assert now["built"].sum() > 0
    assert now["purchases"].sum() > 0
    batch.load_state_dict(batch.state_dict())  # the audit passes what play produces

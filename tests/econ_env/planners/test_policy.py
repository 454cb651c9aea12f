import dataclasses
import json

import numpy as np
import pytest

from econ_env.planners import Policy

GRID = [-0.5, 0.0, 0.5, 1.0]


def constant(*outputs, head="categorical", weights=(1.0,)):
    """A pool whose members ignore the observation, which is just the cap."""
    members = [[(np.zeros((len(bias), 1), np.float32), np.float32(bias))] for bias in outputs]
    return Policy(members, "tanh", head, [1], ["tax_cap"], GRID, weights)


def test_a_planner_obeys_the_cap_that_it_reads():
    policy = constant([2, 0, 1, 3])
    assert policy.predict([[0], [0.5], [1]])[0].tolist() == [[1], [0], [3]]
    assert policy.predict([1], action_masks=[0, 1, 1, 0])[0].tolist() == [2]
    actions = constant([9], head="tanh").predict([[0], [0.25], [1]])[0]
    np.testing.assert_allclose(-0.5 + (actions[:, 0] + 1) * 0.75, [0, 0.25, 1], atol=1e-6)


def test_a_pool_mixes_its_members():
    pool = constant([0, 50, 0, 0], [0, 0, 50, 0], weights=(0.3, 0.7))
    assert pool.predict([1])[0] == [2]
    draws = pool.predict(np.ones((20_000, 1)), deterministic=False)[0]
    assert np.bincount(draws[:, 0], minlength=4) / 20_000 == pytest.approx(
        [0, 0.3, 0.7, 0], abs=0.03
    )


def test_the_file_round_trips(tmp_path):
    policy = constant([0, 1, 5, 0], [0, 9, 0, 0], weights=(0.8, 0.2))
    policy.save(tmp_path / "p.npz")
    loaded = Policy.load(tmp_path / "p.npz")
    assert (loaded.predict([1])[0], loaded.member_weights) == ([2], [0.8, 0.2])


def test_a_cut_newer_or_pickled_file_is_refused(tmp_path):
    file = tmp_path / "p.npz"
    constant([0, 1, 5, 0]).save(file)
    arrays = dict(np.load(file))
    newer = json.loads(arrays["header"].item()) | {"format_version": 2}
    for change, message in [
        ({"header": json.dumps(newer)}, "upgrade"),
        ({"0.0.bias": [None]}, "pickle"),
    ]:
        np.savez(file, **arrays | change)
        with pytest.raises(ValueError, match=message):
            Policy.load(file)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ValueError, match="cannot read"):
        Policy.load(file)


def test_an_observation_of_another_env_is_refused():
    with pytest.raises(ValueError, match="keywords that it was trained with"):
        dataclasses.replace(constant([0, 1, 5, 0]), rate_grid=None).predict([1, 2])

import dataclasses
import json

import numpy as np
import pytest

from curricula import (
    Clock,
    Constant,
    Cosine,
    Exponential,
    Linear,
    Piecewise,
    Staircase,
    annealed_tax_limit,
    annealed_tax_mask,
    as_schedule,
)

RAMPS = [
    Linear(100, 0.01),
    Exponential(100, 0.01),
    Cosine(100, 0.01),
    Staircase(100, 0.01, n_stairs=5),
]


@pytest.mark.parametrize(
    ("completions", "limit", "n_open"),
    [(0, 0, 1), (100, 0, 1), (150, 0.5, 3), (200, 1, 5), (1000, 1, 5)],
)
def test_the_limit_and_its_mask(completions, limit, n_open):
    assert annealed_tax_limit(completions, 100, 0.01) == limit
    mask = annealed_tax_mask(completions, 100, 0.01, [0, 0.25, 0.5, 0.75, 1])
    assert mask.dtype == np.float32
    assert mask.tolist() == [1] * n_open + [0] * (5 - n_open)


def test_a_negative_warmup_starts_partly_open():
    assert annealed_tax_limit(0, -100, 0.001, 0.8) == pytest.approx(0.08)


def test_subsidies_open_like_taxes_in_any_shape():
    assert annealed_tax_mask(5, 0, 0.1, [[-2, -1], [0, 1.5]]).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_value_that_equals_the_limit_up_to_rounding_is_open(dtype):
    grid = (np.arange(21) * 0.05).astype(dtype)
    assert [annealed_tax_mask(5 * k, 0, 0.01, grid).sum() for k in range(21)] == list(range(1, 22))


@pytest.mark.parametrize("ramp", RAMPS)
def test_ramps_share_their_timing(ramp):
    values = [ramp(clock) for clock in range(300)]
    assert values == sorted(values)
    assert (ramp(100), ramp(200)) == (0, 1)
    assert ramp(199) < 1
    assert (ramp.moves_at, ramp.settles_at) == (100, 200)
    assert ramp.reaches(1) == pytest.approx(200)
    assert ramp.reaches(1.1) is None


def test_each_shape():
    assert Linear(0, 0.1, start=2, end=1)(5) == 1.5
    assert Exponential(0, 0.5, start=1e-2, end=1e-4)(1) == pytest.approx(1e-3)
    assert Cosine(0, 1)(1 / 3) == pytest.approx(0.25)
    assert [Staircase(0, 0.25, n_stairs=2)(clock) for clock in range(5)] == [0, 0, 0.5, 0.5, 1]
    assert [Piecewise([(1, 0), (3, 1), (5, 0.5)])(clock) for clock in (0, 2, 4, 9)] == [
        0,
        0.5,
        0.75,
        0.5,
    ]


def test_a_schedule_that_turns_back_reaches_its_peak_first():
    schedule = Piecewise([(0, 0), (10, 1), (20, 0.2), (30, 0.2)])
    assert (schedule.reaches(0.5), schedule.settles_at, schedule.bounds) == (5, 20, (0, 1))


@pytest.mark.parametrize("schedule", [*RAMPS, Constant(0.3), Piecewise([(0, 1), (2, 0)])])
def test_schedules_are_immutable_and_round_trip_through_json(schedule):
    assert as_schedule(json.loads(json.dumps(schedule.to_dict()))) == schedule
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(schedule, dataclasses.fields(schedule)[0].name, 1)


def test_the_short_forms():
    assert as_schedule([100, 0.01]).to_dict() == {"kind": "linear", "warmup": 100, "slope": 0.01}
    assert as_schedule(0.5) == Constant(0.5)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ((0, -1), "slope"),
        ((float("nan"), 1), "warmup"),
        ({"kind": "lineer"}, "did you mean 'linear'"),
        ({"warmup": 1, "slop": 1}, "did you mean 'slope'"),
        ({"kind": "cosine", "warmup": 1}, "needs slope"),
        ({"kind": "piecewise", "points": [[1, 0], [0, 1]]}, "ascending"),
        ("fast", "warmup, slope"),
    ],
)
def test_a_bad_schedule_names_the_cause(spec, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_schedule(spec)


def test_clocks_convert_both_ways():
    episodes = Clock("episodes", n_envs=4, episode_length=10)
    assert [episodes.read(steps) for steps in (39, 40, 80)] == [0, 1, 2]
    assert (episodes.step_at(1.5), episodes.step_at(-3)) == (80, 0)
    assert Clock("steps", n_envs=256).read(7) == 7
    assert Clock("progress", budget=1000).read(1500) == 1.5
    assert Clock("progress", budget=1000).step_at(0.07) == 70
    with pytest.raises(TypeError, match="budget"):
        Clock("progress")

import json

import pytest

from curricula import Stopper, as_stopper, get_stopper, register_stopper, stoppers


def verdicts(stopper, returns, **extra):
    return [stopper({"mean_return": value, **extra}, step) for step, value in enumerate(returns)]


@pytest.mark.parametrize("name", ["simple_rollout", "simple_training"])
def test_the_simple_stoppers_stop_at_or_past_max_step(name):
    assert [get_stopper(name)({})({}, step) for step in (99, 100, 101)] == [False, True, True]
    stopper = get_stopper(name)({"max_step": 5})
    assert stopper(None, 7) is True
    assert stopper.info == {"reached_max_step": True}


def test_sub_tasks():
    stopper = get_stopper("none")({}, tasks=["a", "b"])
    assert stopper({}, 10**9) is False
    stopper.set_terminate("a")
    assert (stopper.tasks_status, stopper.all()) == ({"a": True, "b": False}, False)
    stopper.set_terminate("b")
    assert stopper.all()
    with pytest.raises(ValueError, match="unknown task"):
        stopper.set_terminate("c")


def test_a_plateau_counts_only_evaluations_after_the_mask_has_opened():
    stopper = as_stopper({"name": "plateau", "patience": 2, "min_delta": 0.1})
    assert not any(verdicts(stopper, [5] * 9, mask_opening=True))
    assert verdicts(stopper, [1, 2, 2.05]) == [False] * 3
    assert not any(stopper({}, step) for step in range(9))
    assert verdicts(stopper, [2]) == [True]


def test_wall_time_carries_over_a_restart(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(stoppers.time, "monotonic", lambda: now[0])
    first = as_stopper({"name": "wall_time", "seconds": 10})
    now[0] = 6
    assert not first({}, 0)
    now[0] = 1000
    second = as_stopper({"name": "wall_time", "seconds": 10})
    second.load_state_dict(first.state_dict())
    assert not second({}, 0)
    now[0] = 1004
    assert second({}, 0)


def test_any_and_all_ask_every_member_and_survive_json():
    def build():
        good, flat = (
            as_stopper({"name": "threshold", "value": 1}),
            {"name": "plateau", "patience": 2},
        )
        return (good & as_stopper(flat)) | get_stopper("simple_training")({})

    first, second = build(), build()
    assert verdicts(first, [0.5, 1, 1]) == [False] * 3
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert verdicts(second, [1]) == [True]
    assert "threshold" in second.reason
    assert "simple_training" not in second.reason


def test_users_register_their_own():
    @register_stopper("negative")
    class Negative(Stopper):
        def __call__(self, results, global_step):
            return results["mean_return"] < self.config["floor"]

    stopper = as_stopper({"name": "any", "stoppers": ["none", {"name": "negative", "floor": 0}]})
    assert verdicts(stopper, [1, -1]) == [False, True]
    with pytest.raises(ValueError, match="built-in"):
        register_stopper("plateau")(Negative)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("plato", "'plateau'"),
        ({"name": "plateau", "patients": 1}, "'patience'"),
        ("threshold", "value"),
    ],
)
def test_bad_settings_name_the_cause(spec, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_stopper(spec)

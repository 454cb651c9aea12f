import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from curricula import AnnealedMask, TimeFeature


class Echo(gym.Env):
    """Reports the action that reached it. Episodes last two steps."""

    observation_space = spaces.Box(0, 1, (1,))

    def __init__(self, action_space, own_mask=None):
        self.action_space = action_space
        if own_mask is not None:
            self.action_masks = lambda: np.array(own_mask, bool)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.n_steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.n_steps += 1
        return np.zeros(1, np.float32), 0.0, self.n_steps == 2, False, {"action": action}


def play(env, action):
    env.reset()
    return env.step(action)[4]


def test_the_mask_opens_with_finished_episodes():
    env, applied = AnnealedMask(Echo(spaces.Discrete(5, start=10)), (1, 0.25)), []
    for _ in range(7):
        env.reset()  # an idle reset moves nothing
        applied.append(play(env, 14)["action"])
        env.step(14)
    assert applied == [10, 10, 11, 12, 13, 14, 14]


def test_an_outer_time_limit_cannot_freeze_the_clock():
    env = gym.wrappers.TimeLimit(AnnealedMask(Echo(spaces.Discrete(3)), (0, 0.5)), 1)
    assert [play(env, 2)["action"] for _ in range(3)] == [0, 1, 2]


def test_values_open_by_magnitude_in_each_dimension():
    env = AnnealedMask(
        Echo(spaces.MultiDiscrete([5, 3])), 0.5, values=[[-2, -1, 0, 1, 2], [0, 1, 2]]
    )
    info = play(env, np.array([0, 1]))
    assert env.action_masks().tolist() == [0, 1, 1, 1, 0, 1, 1, 0]
    assert (info["action"].tolist(), info["n_clipped"]) == ([1, 1], 1)


def test_a_box_is_clipped_on_the_progress_clock():
    env = AnnealedMask(Echo(spaces.Box(-2, 2, (2,))), (0, 1), clock="progress", budget=4)
    actions = [play(env, np.array([-2, 0.1], np.float32))["action"] for _ in range(3)]
    np.testing.assert_allclose(actions, [[0, 0], [-0.5, 0.1], [-1, 0.1]])


@pytest.mark.parametrize(("share", "mask"), [(0.0, [0, 1, 0, 0, 0]), (0.75, [0, 1, 0, 1, 0])])
def test_the_envs_own_mask_is_combined_and_never_left_empty(share, mask):
    env = AnnealedMask(Echo(spaces.Discrete(5), own_mask=[0, 1, 0, 1, 1]), share)
    assert play(env, 4)["action"] == np.flatnonzero(mask)[-1]
    assert env.action_masks().tolist() == mask


def test_a_mask_shown_in_info_is_combined():
    taxi = next(name for name in gym.registry if name.startswith("Taxi-"))
    own = gym.make(taxi).reset(seed=1)[1]["action_mask"]
    merged = AnnealedMask(gym.make(taxi), 0.25).reset(seed=1)[1]["action_mask"]
    assert own[2:].any()
    assert merged.tolist() == [*own[:2], 0, 0, 0, 0]


def test_strict_refuses_and_the_clock_can_be_restored():
    env = AnnealedMask(Echo(spaces.Discrete(3)), (0, 0.5), strict=True)
    with pytest.raises(ValueError, match="masked"):
        play(env, 2)
    with pytest.raises(ValueError, match="not in"):
        play(env, 3)
    env.load_state_dict(env.state_dict() | {"completions": 2})
    assert play(env, 2)["action"] == 2


@pytest.mark.filterwarnings("ignore")
def test_both_wrappers_pass_gymnasiums_checker():
    env = TimeFeature(AnnealedMask(gym.make("Pendulum-v1"), 0.5))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).observation_space == env.observation_space


def test_the_time_feature_counts_down_and_leaves_the_inner_space_alone():
    inner = gym.make("CartPole-v1", max_episode_steps=4)
    env = TimeFeature(inner)
    assert [env.reset(seed=0)[0][-1], *(env.step(i % 2)[0][-1] for i in range(4))] == [
        1,
        0.75,
        0.5,
        0.25,
        0,
    ]
    assert (inner.observation_space.shape, env.observation_space.shape) == ((4,), (5,))


def test_the_time_feature_fits_discrete_and_dict_observations():
    lake = TimeFeature(gym.make("FrozenLake-v1"))
    assert lake.reset(seed=0)[0].tolist() == [1] + [0] * 15 + [1]
    inner = Echo(spaces.Discrete(2))
    space = spaces.Dict(x=inner.observation_space)
    env = TimeFeature(
        gym.wrappers.TransformObservation(inner, lambda x: {"x": x}, space), horizon=2
    )
    assert env.reset()[0] in env.observation_space
    assert env.step(0)[0]["time_left"] == 0.5


def test_an_unknown_horizon_is_refused():
    with pytest.raises(ValueError, match="horizon"):
        TimeFeature(Echo(spaces.Discrete(2)))


@pytest.mark.parametrize("size", [0.001, -1000])
@pytest.mark.parametrize(
    ("space", "action", "excess"),
    [
        (spaces.Discrete(5, start=10), 13, 0.5),
        (spaces.MultiDiscrete([5, 5]), np.array([4, 1]), 0.375),
        (spaces.Box(-2, 2, (2,)), np.float32([-1.5, 0.1]), 0.25),
    ],
)
def test_the_penalty_follows_the_excess_and_the_size_of_the_rewards(space, action, excess, size):
    env = AnnealedMask(gym.wrappers.TransformReward(Echo(space), lambda _: size), 0.25, penalty=2)
    env.reset()
    _, reward, _, _, info = env.step(action)
    weight = 6 if isinstance(space, spaces.Box) else 0.4
    assert info["mask_penalty"] == pytest.approx(2 * weight * excess * 0.25 * abs(size))
    assert reward == size - info["mask_penalty"]


def test_an_action_that_only_the_env_closes_costs_nothing():
    info = play(AnnealedMask(Echo(spaces.Discrete(3), [1, 1, 0]), 1), 2)
    assert (info["n_clipped"], info["mask_penalty"]) == (1, 0)

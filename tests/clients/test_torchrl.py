"""TorchRL plays the envs through its own wrappers."""

import gymnasium as gym
import pytest
from torchrl.envs import GymEnv, GymWrapper, PettingZooWrapper, check_env_specs

import econ_env

pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL", "ignore:Creating a tensor")


@pytest.mark.parametrize(
    ("env_id", "n_steps"),
    [
        ("TaxEconomy-v0", 4),
        ("TaxEconomyContinuous-v0", 4),
        ("FlatTaxEconomy-v0", 4),
        ("GatherTradeBuild-v0", 200),
    ],
)
def test_a_game_plays_whole_episodes(env_id, n_steps):
    game = econ_env.parallel_env(env_id, n_workers=2, n_periods=2)
    check_env_specs(env := PettingZooWrapper(game, return_state=True, seed=0))
    steps = env.rollout(1000)["next"]
    assert steps["done"].flatten().tolist() == [False] * (n_steps - 1) + [True]
    assert steps["planner", "info", "acts"].sum() == 2


def test_its_random_planner_keeps_to_the_annealed_mask():
    game = econ_env.parallel_env(
        "TaxEconomy-v0", n_workers=2, tax_annealing_schedule=(-1, 0.2), strict_mask=True
    )
    steps = PettingZooWrapper(game, seed=0).rollout(20)["planner"]
    assert steps["action_mask"].sum(dim=(1, 2, 3)).tolist() == [35, 7] * 10
    assert (steps["action"][::2] == steps["action"][1::2]).all()


@pytest.mark.parametrize(
    "env_id", ["TaxEconomy-v0", "SavingsEconomyContinuous-v0", "GatherTradeBuild-v0"]
)
def test_gym_env_makes_an_id(env_id):
    check_env_specs(env := GymEnv(env_id, n_periods=4))
    assert len(env.rollout(100)) == 4


def test_the_native_batch_plays_across_episodes():
    envs = gym.make_vec("TaxEconomyContinuous-v0", 3, autoreset_mode="SameStep", n_periods=2)
    steps = GymWrapper(envs).rollout(4, break_when_any_done=False)
    assert steps["observation"][..., -1].tolist() == [[1, 0.5] * 2] * 3  # the time left
    assert steps["next", "observation"][..., -1].tolist() == [[0.5, 0] * 2] * 3

import numpy as np
import pytest
import torch

from baselines.configs.loading import load_config
from baselines.runs.building import new_run
from baselines.storage import checkpoints
from tests.baselines.trainers.game.small import finish

SMALL = {
    "n_envs": 8,
    "total_timesteps": 480,
    "hyperparameters.learning_starts": 80,
    "hyperparameters.batch_size": 32,
    "evaluation": {"n_evaluations": 2, "n_episodes": 1},
}


@pytest.fixture
def capped():
    """A model that has trained under a cap of 20%, and would love a rate of 100%."""
    config = load_config("dqn", SMALL | {"curriculum.schedule": 0.2, "env.strict_mask": True})
    run = new_run(config)
    model = run.trainer._model
    for network in (model.q_net, model.q_net_target):
        network.q_net[-1].bias.data[-1] = 1000
    finish(run)
    return model


def test_the_mask_holds_in_exploration_in_the_greedy_choice_and_in_the_target(capped):
    buffer = capped.replay_buffer
    assert set(buffer.actions[: buffer.size()].ravel()) == {0, 1, 2, 3, 4}
    batch = buffer.draw(64, 1)[0]
    assert capped.greedy(batch.observations).max() <= 4
    assert capped.targets(batch).max() < 10


def test_the_online_network_chooses_and_the_target_network_values(capped):
    for network, values in (
        (capped.q_net, [0, 1, 0, 0, 0]),
        (capped.q_net_target, [9, 2, 9, 9, 9]),
    ):
        network.q_net[-1].weight.data[:] = 0
        network.q_net[-1].bias.data[:5] = torch.tensor(values)
    batch = capped.replay_buffer.draw(16, 1)[0]
    torch.testing.assert_close(capped.targets(batch), batch.rewards + 0.5 * 2)


def test_replay_follows_the_errors_and_the_weights_undo_it(capped):
    buffer = capped.replay_buffer
    errors = np.where(np.arange(8) == 0, 7 ** (1 / 0.6), 1.0)
    buffer.note_errors(slice(buffer.size()), errors)
    _, (_, replicas), weights = buffer.draw(20_000, importance=1)
    assert np.mean(replicas == 0) == pytest.approx(0.5, abs=0.02)
    assert np.average(replicas == 0, weights=weights) == pytest.approx(1 / 8, abs=0.01)
    assert set(buffer.draw(100, importance=0)[2]) == {1}


def test_a_restored_run_equals_an_unbroken_one(tmp_path):
    config = load_config("dqn", SMALL | {"curriculum.schedule": [0, 2]})
    whole, first = finish(new_run(config)).trainer.state_dict(), new_run(config)
    while first.trainer.timesteps < 200:
        first.step()
    checkpoints.write(tmp_path / "half.npz", first.state_dict())
    second = new_run(config)
    second.load_state_dict(checkpoints.read(tmp_path / "half.npz"))
    np.testing.assert_equal(finish(second).trainer.state_dict(), whole)


def test_it_learns_the_known_best_flat_rate():
    config = load_config("dqn", {"total_timesteps": 16_000, "evaluation.n_evaluations": 1})
    assert finish(new_run(config)).history[-1]["rate_0"] == pytest.approx(0.361291, abs=0.065)


def test_it_needs_the_flat_economy():
    with pytest.raises(ValueError, match="FlatTaxEconomy-v0"):
        load_config("dqn", {"env_id": "TaxEconomy-v0"})

"""RLlib trains on the games."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import ray
import torch
from ray.rllib.algorithms import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import MeanStdFilter
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

import econ_env
from econ_env.adapters.rllib_env import envs_of
from econ_env.rllib import GameEnv, curriculum_callback, export_policy, start_local_ray

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples" / "two_level_rllib.py"
LABOR, WORLD = "TaxEconomy-v0", "GatherTradeBuild-v0"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module", autouse=True)
def _ray():
    start_local_ray(2)
    yield
    ray.shutdown()


def small(env_id, network=None, **keywords):
    """Two envs in this process, and 40 steps for each update."""
    game = {"env_id": env_id, "n_workers": 2, "n_periods": 2, **keywords}
    spaces = GameEnv(game).observation_spaces
    modules = {
        name: RLModuleSpec(
            None if spaces[agent].shape else ActionMaskingTorchRLModule,
            model_config={"fcnet_hiddens": [8, 8], **(network or {})},
        )
        for name, agent in (("planner", "planner"), ("workers", "worker_0"))
    }
    return (
        PPOConfig()
        .environment(GameEnv, env_config=game)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=2)
        .multi_agent(
            policies=set(modules),
            policy_mapping_fn=lambda name, *_, **__: name if name == "planner" else "workers",
        )
        .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
        .training(train_batch_size_per_learner=40, minibatch_size=40, num_epochs=1)
        .debugging(seed=0)
    )


def caps_played(group):
    """The cap of each env's last episode."""
    found = group.foreach_env_runner(lambda runner: [env.game.tax_cap for env in envs_of(runner)])
    return [cap for caps in found for cap in caps]


def test_ray_stays_on_loopback():
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    assert "dashboard" not in ray._private.worker._global_node.all_processes


def test_the_mask_follows_the_trainings_clock_in_every_runner_and_from_a_checkpoint(tmp_path):
    config = small(WORLD, period_length=5, strict_mask=True)  # so a closed action would raise
    config.env_runners(num_env_runners=2).callbacks(curriculum_callback((8, 1 / 80), "steps"))
    config.evaluation(evaluation_interval=1, evaluation_duration=2)
    algorithm = config.build_algo()
    for cap in (0, 0, 0.1, 0.2):  # an update takes 8 periods, which are an episode of each env
        algorithm.train()
        assert caps_played(algorithm.env_runner_group) == [cap] * 4
    assert caps_played(algorithm.eval_env_runner_group) == [0.3] * 2
    algorithm.save_to_path(tmp_path / "first")
    algorithm.stop()

    resumed = config.env_runners(num_env_runners=0).build_algo()
    resumed.restore_from_path(tmp_path / "first")
    resumed.train()
    assert caps_played(resumed.env_runner_group) == [0.3] * 2
    resumed.save_to_path(tmp_path / "second")
    planner = export_policy(Algorithm.from_checkpoint(tmp_path / "second"))
    assert econ_env.evaluate(planner, WORLD, n_episodes=1).tax_cap == 0.4


def test_a_runner_that_was_restarted_gets_the_cap():
    config = small(LABOR).env_runners(num_env_runners=1).callbacks(curriculum_callback(0.25))
    algorithm = config.build_algo()
    group = algorithm.env_runner_group
    (actor,) = group._worker_manager.actors().values()
    ask = actor.apply.options(max_task_retries=-1).remote  # which waits for the restart
    before = ray.get(ask(lambda _: os.getpid()))
    ray.kill(actor, no_restart=False)
    while ray.get(ask(lambda _: os.getpid())) == before:
        pass
    algorithm.train()
    assert caps_played(group) == [0.25] * 2
    algorithm.stop()


def test_the_planners_samples_are_its_turns_even_when_batches_cut_its_periods():
    config = small(WORLD, period_length=7, welfare="rawlsian", starting_coin=50)
    runner = config.env_runners(num_envs_per_env_runner=1).build_algo().env_runner
    episodes = [each for n in (3, 5, 2, 4) for each in runner.sample(num_timesteps=n)]
    chunks = [
        each.agent_episodes["planner"] for each in episodes if "planner" in each.agent_episodes
    ]
    assert [len(chunk) for chunk in chunks] == [1, 1]
    for chunk in chunks:
        gain = chunk.get_infos(1)["welfare"] - chunk.get_infos(0)["welfare"]
        assert chunk.get_return() == pytest.approx(gain) != 0


@pytest.mark.parametrize("seed", [0, None])
def test_no_episode_is_played_twice_and_a_seed_repeats_them(seed):
    def populations():
        runner = small(LABOR).debugging(seed=seed).build_algo().env_runner
        episodes = [each for _ in range(2) for each in runner.sample(num_episodes=2)]
        return {
            each.agent_episodes["planner"].get_observations(0)["observations"].tobytes()
            for each in episodes
        }

    first = populations()
    assert len(first) == 4
    assert (first == populations()) == (seed is not None)


@pytest.mark.parametrize(
    ("env_id", "network"),
    [
        (WORLD, {"fcnet_activation": "relu", "vf_share_layers": True}),
        ("FlatTaxEconomy-v0", {"head_fcnet_hiddens": [4], "head_fcnet_activation": "tanh"}),
        ("TaxEconomyContinuous-v0", {}),
    ],
)
def test_exported_policies_act_as_rllib_does(env_id, network):
    algorithm = small(env_id, network).build_algo()
    algorithm.train()
    planner, workers = (export_policy(algorithm, name) for name in ("planner", "workers"))
    with torch.no_grad():
        (episode, *_) = algorithm.env_runner.sample(num_episodes=1, explore=False)
    for policy, agent in ((planner, "planner"), (workers, "worker_1")):
        own = episode.agent_episodes[agent]
        seen, actions = own.get_observations(slice(0, len(own))), np.array(own.get_actions())
        if isinstance(seen, dict):
            chosen = policy.predict(seen["observations"], action_masks=seen["action_mask"])[0]
        else:  # RLlib stores these before it maps them from [-1, 1]
            chosen = np.interp(policy.predict(seen)[0], policy.action_range, [-1, 1])
        assert chosen == pytest.approx(
            actions.clip(-1, 1 if policy.head == "clip" else 99), abs=1e-5
        )
    learning_id = "Learning" + env_id.replace("Flat", "")
    if "Flat" not in env_id:
        assert econ_env.evaluate(planner, learning_id, {"workers": workers}, 1).productivity >= 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: small(LABOR, {"fcnet_activation": "silu"}), "SiLU"),
        (
            lambda: small("TaxEconomyContinuous-v0").env_runners(
                env_to_module_connector=lambda *_, **__: MeanStdFilter(multi_agent=True)
            ),
            "connectors",
        ),
    ],
)
def test_a_network_that_a_policy_cannot_hold_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        export_policy(change().build_algo())


def test_bad_settings_name_the_fix():
    with pytest.raises(ValueError, match="must name the economy"):
        GameEnv({"n_workers": 2})
    with pytest.raises(ValueError, match="give it to each env"):
        curriculum_callback({"kind": "gated"})
    with pytest.raises(TypeError, match="budget"):
        curriculum_callback((0, 1), "progress")
    with pytest.raises(ValueError, match="keep only the callback's"):
        small(LABOR, tax_annealing_schedule=0.5).callbacks(curriculum_callback(0.2)).build_algo()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tax_annealing_schedule": 0.5}, "keep only the callback's"),
        ({"planner": [0.2] * 7}, "planner= takes them here"),
    ],
)
@pytest.mark.parametrize("in_evaluation", [False, True])
def test_a_refusal_in_a_remote_runner_is_raised_here_and_frees_its_cpu(
    change, message, in_evaluation
):
    config = small(LABOR).callbacks(curriculum_callback(0.2))
    if in_evaluation:
        config.evaluation(
            evaluation_interval=1,
            evaluation_num_env_runners=1,
            evaluation_config={"env_config": config.env_config | change},
        )
    else:
        config.environment(env_config=change).env_runners(num_env_runners=1)
    if "planner" in change:
        modules = {"workers": RLModuleSpec()}
        config.multi_agent(policies=set(modules))
        config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs=modules))
    with pytest.raises(ValueError, match=message) as _kept_as_a_notebook_keeps_it:
        config.build_algo()
    assert ray.get(ray.remote(num_cpus=2)(lambda: "free").remote(), timeout=60) == "free"


def test_the_manuals_script_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/ai-economist.md").read_text(), re.DOTALL)
    exec(code, namespace := {})
    assert 0 < namespace["planner"].cap_reached < 1


def run_example(*arguments):
    done = subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_runs_in_the_world():
    output = run_example("--env", WORLD, "--steps", "32", "--runners", "0")
    assert re.search(r"32 periods, cap 100%\nwelfare \d", output), output


def test_the_example_learns_a_good_tax():
    print(last_line := run_example().splitlines()[-1])
    assert float(re.findall(r"score (\S+),", last_line)[0]) >= 0.8

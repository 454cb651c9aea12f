"""Economies, objectives and aliases of a user's own."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import baselines
import econ_env
from baselines.configs.loading import load_config
from baselines.reports.comparison_panels import comparison_panels
from baselines.reports.comparison_tables import comparison_tables
from baselines.reports.groups import Group, StoredRun, find_runs, group_seeds
from baselines.reports.run_panels import rate_history
from baselines.runs.resuming import load_run
from baselines.tuning.configs import plan_study
from baselines.tuning.outputs import write_identity
from econ_env import Instrument
from econ_env.adapters import registry
from econ_env.core import entry_points
from econ_env.economics import objectives
from econ_env.extending import plugins
from tests.baselines.tiny import assert_same_run, contents, summary, tiny

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_economy.py"

pytestmark = pytest.mark.filterwarnings("ignore:the tax mask opens")


@pytest.fixture(autouse=True)
def _forget_what_is_registered(monkeypatch):
    tables = gym.registry, registry.ENV_IDS, objectives._REGISTERED
    before = [dict(table) for table in tables]
    monkeypatch.setattr(plugins, "loaded", {})
    monkeypatch.setattr(entry_points, "_failed", [])
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop(EXAMPLE.stem, None)
    for table, kept in zip(tables, before, strict=True):
        table.clear()
        table.update(kept)


class TwoConfig(econ_env.EconomyConfig):
    @property
    def instruments(self):
        return [Instrument("price", 0, 200, 50), Instrument("tariff", -0.2, 0.4, 0.1)]


class Two(econ_env.NumpyEconomy):
    """It is best at a price of 100 and a tariff of -0.1."""

    observed = {"shocks": (-9, 9)}  # noqa: RUF012
    reported = ("miss",)

    def start(self, draws):
        return {"shocks": draws.normal(shape=2)}

    def play(self, state, rates, draws):
        miss = np.abs((rates - [100, -0.1]) / [200, 0.4]).sum(axis=1)
        return {"reward": 0.75 - miss, "miss": miss, "shocks": draws.normal(shape=2)}


def two(**methods):
    econ_env.register_economy("Two-v0", type("Two", (Two,), methods), TwoConfig)
    return "Two-v0"


def test_a_flat_rate_is_refused_without_brackets():
    with pytest.raises(ValueError, match="flat_rate needs an economy with tax brackets"):
        load_config({"env_id": two(), "hyperparameters": {"flat_rate": True}})


def carbon(**changes):
    env = {"env_id": "CarbonTax-v0", "env": {"n_periods": 4}, "total_timesteps": 3200}
    return tiny(**env | changes)


def test_each_instrument_has_its_own_grid_and_opens_by_its_own_range():
    env = gym.make(two(), tax_annealing_schedule=0.5)
    check_env(env.unwrapped)
    assert env.unwrapped.observation_names[1:5] == ["price", "tariff", "shocks_0", "shocks_1"]
    assert env.action_space.nvec.tolist() == [5, 7]
    assert env.action_space.neutral.tolist() == [0, 2]
    env.reset(seed=0)
    assert env.unwrapped.action_masks().tolist() == [1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0]
    info = env.step([4, 6])[4]
    assert (info["rates"].tolist(), info["n_clipped"], info["miss"]) == (
        [100, 0.2],
        2,
        pytest.approx(0.75),
    )
    with pytest.raises(ValueError, match="must lie in"):
        env.step([5, 0])
    smooth = gym.make("TwoContinuous-v0", tax_annealing_schedule=0.25)
    smooth.reset(seed=0)
    assert smooth.step([1, -1])[4]["rates"] == pytest.approx([50, -0.1])


def test_replicas_draw_from_streams_of_their_own():
    envs, single = gym.make_vec(two(), 2000), gym.make("Two-v0")
    first, _ = envs.reset(seed=3)
    single.reset(seed=10)
    seen = envs.step(np.ones((2000, 2), int))[0]
    assert seen[7].tolist() == single.step([1, 1])[0].tolist()
    later = envs.step(np.ones((2000, 2), int))[0]
    shocks = np.hstack([each[:, 3:5] for each in (first, seen, later)])
    np.testing.assert_allclose(np.cov(shocks.T), np.eye(6), atol=0.1)
    assert abs(shocks.mean()) < 0.05


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("preset", ["maskable-ppo", "sac"])
def test_a_planner_learns_instruments_of_different_sizes(preset, tmp_path):
    env_id = two() if preset != "sac" else two().replace("-v0", "Continuous-v0")
    settings = {"learning_rate": 0.02}
    if preset == "sac":
        settings = {"learning_rate": 0.003, "net_arch": [32, 32], "ent_coef": 0.02, "train_freq": 1}
    faster = {f"hyperparameters__{name}": value for name, value in settings.items()}
    faster |= {"total_timesteps": 4000, "seed": 2}
    found = baselines.train(tiny(preset, env_id=env_id, env={}, **faster), tmp_path)["final"]
    assert found["planners"][0]["rates"] == pytest.approx([100, -0.1], rel=0.7)
    assert found["planners"][0]["figures"]["miss"] < 0.3  # 0.75 when left alone


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda state: 1 / 0, r"Two.play raised ZeroDivisionError \(test_plugins.py, line"),
        (lambda state: {"reward": [np.nan]}, "Two.play, for 'reward', returned NaN"),
        (lambda state: {"reward": 1.0}, r"'reward', returned shape \(\) where \(1,\)"),
        (lambda state: {"shocks": state["shocks"] + 99}, "outside its `observed` range"),
        (lambda state: {"schocks": [0]}, "'schocks', which is not in the state"),
    ],
)
def test_a_fault_in_a_plugin_is_named_and_changes_nothing(returned, message):
    env = gym.make(two(play=lambda _, state, *__: {"reward": [0], "miss": [0]} | returned(state)))
    env.reset(seed=0)
    before = env.unwrapped.snapshot()
    with pytest.raises(ValueError, match=message):
        env.step([0, 0])
    np.testing.assert_equal(env.unwrapped.snapshot(), before)


def test_a_plugins_nan_in_training_is_not_blamed_on_the_learner(tmp_path):
    def play(self, state, rates, draws):  # only training has eight replicas
        return {"reward": np.full(draws.n, np.nan if draws.n == 8 else 0), "miss": rates[:, 0]}

    with pytest.raises(ValueError, match=r"Two\.play, for 'reward', returned NaN"):
        baselines.train(tiny(env_id=two(play=play), env={}), tmp_path)


def test_a_name_in_use_is_refused():
    with pytest.raises(ValueError, match="'TaxEconomy-v0' is taken"):
        econ_env.register_economy("TaxEconomy-v0", Two, TwoConfig)
    with pytest.raises(ValueError, match="'equality_productivity' is taken"):
        econ_env.register_welfare("equality_productivity")(len)
    with pytest.raises(ValueError, match="'price' would be in the observation twice"):
        gym.make(two(observed={"price": (0, 1)}, start=lambda _, d: {"price": d.uniform()}))
    with pytest.raises(ValueError, match=r"instrument 'fee': high 1.0 must be a multiple of step"):
        Instrument("fee", step=0.3)


@pytest.mark.usefixtures("no_report")
def test_the_example_learns_pigous_tax_and_resumes_exactly(tmp_path):
    plugins.load(str(EXAMPLE)), plugins.load(str(EXAMPLE))
    # With damages uniform from 0.1 to 0.8, the best fixed tax gains E[d]^2 / E[d^2] of the most.
    assert econ_env.evaluate([0.45], "CarbonTax-v0", n_episodes=4000).score == pytest.approx(
        0.832, abs=0.01
    )
    whole = carbon(
        hyperparameters__learning_rate=0.01,
        curriculum__budget=1600,
        evaluation__n_final_episodes=50,
    )
    assert baselines.train(whole, tmp_path / "whole")["score"] > 0.9
    baselines.train(whole, tmp_path / "parts", {"total_timesteps": 1600})
    baselines.train(whole, tmp_path / "parts")
    assert_same_run(tmp_path / "whole", tmp_path / "parts")


def test_every_process_of_a_command_loads_the_plugin_and_no_run_does(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "baselines.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    plugins.load(str(EXAMPLE))
    config = carbon(total_timesteps=320).to_dict() | {
        "tuning": {"n_seeds": 1, "n_verdict_seeds": 2}
    }
    (tmp_path / "carbon.yaml").write_text(json.dumps(config))
    options = "--out", "study", "--trials", 2, "--processes", 1
    assert run("--plugin", EXAMPLE, "tune", "carbon.yaml", *options).returncode == 0
    refusal = run("evaluate", "study/best.yaml").stderr
    assert "unknown env id 'CarbonTax-v0'" in refusal
    assert "--plugin" in refusal


@pytest.mark.parametrize("changes", [{"env_id": "this:Mine-v0"}, {"env.welfare": "this.mine"}])
def test_an_unknown_name_imports_nothing(changes):
    with pytest.raises(ValueError, match="--plugin"):
        load_config("ppo", changes)
    assert "this" not in sys.modules


def test_an_installed_package_registers_through_its_entry_point(tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    entries = "[econ_env.plugins]\nbroken = no_such_module\nmine = my_objectives\n"
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(entries)
    (tmp_path / "my_objectives.py").write_text(
        "import econ_env\necon_env.register_welfare('mine')(len)"
    )
    sys.path.append(str(tmp_path))
    with pytest.warns(UserWarning, match="plug-in broken raised ModuleNotFoundError"):
        entry_points.load_all()
    assert load_config("ppo", {"env.welfare": "mine"}).economy.objective == "mine"


@pytest.mark.usefixtures("no_report")
def test_a_named_objective_is_what_a_run_is_judged_by(tmp_path):
    least = econ_env.register_welfare("least coin")(lambda shown: shown.coin.min(axis=1))
    config = tiny(env={"skills": [1, 4, 9], "bracket_cutoffs": [0], "welfare": "least coin"})
    baselines.train(config, tmp_path, {"total_timesteps": 160})
    best = econ_env.optimal_tax([1, 4, 9], bracket_cutoffs=[0], welfare=least)
    final = summary(tmp_path)["final"]
    assert (final["welfare"], final["ladder"][-1]["welfare"]) == (
        "least coin",
        pytest.approx(best.welfare),
    )


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("by_function", [False, True])
def test_an_alias_trains_with_its_keywords(by_function, tmp_path):
    spec, own = gym.spec("TaxEconomy-v0"), {"skills": [1, 9], "bracket_cutoffs": [0, 30]}
    if by_function:
        gym.register("Mine-v0", lambda **given: gym.make(spec.id, **given), kwargs=own)
    else:
        gym.register("Mine-v0", spec.entry_point, kwargs=spec.kwargs | own)
    found = baselines.train(tiny(env_id="Mine-v0", env={}, total_timesteps=160), tmp_path)
    assert (found["env_id"], found["final"]["bracket_cutoffs"]) == ("Mine-v0", [0, 30])
    assert load_config(tmp_path).env == own


def test_an_alias_with_a_wrapper_is_refused_and_not_trained_without_it():
    gym.register("Mine-v0", lambda: gym.wrappers.ClipReward(gym.make("TaxEconomy-v0"), 0, 1))
    with pytest.raises(ValueError, match="Mine-v0 adds a wrapper"):
        baselines.make_vec_env("Mine-v0")


def edited_example(folder, old="", new=""):
    """Load the example anew, as the next command would after this edit."""
    for name in ("CarbonTax-v0", "CarbonTaxContinuous-v0"):
        gym.registry.pop(name, None), registry.ENV_IDS.pop(name, None)
    assert old in EXAMPLE.read_text()
    file = folder / f"carbon{len(plugins.loaded)}.py"
    file.write_text(EXAMPLE.read_text().replace(old, new))
    plugins.load(str(file))


@pytest.fixture
def carbon_run(tmp_path, no_report):
    edited_example(tmp_path)
    baselines.train(carbon(total_timesteps=160), tmp_path / "run")
    return tmp_path / "run"


def test_a_run_is_refused_once_its_plugin_has_other_rules(carbon_run, command, tmp_path):
    before = contents(carbon_run)
    for old, new, named in [
        ("cost * cut**2 / 2", "cost * cut**2", "reward"),
        ("cut = tax / cost", "cut = np.where(tax == 0.35, 0.3, tax / cost)", "reward"),
        ("Field(0.8,", "Field(0.7,", "reward"),
        ('"revenue": tax *', '"revenue": 2 * tax *', "revenue"),
        ("np.ones(draws.n)", "np.zeros(draws.n)", "observation"),
        ("step=0.05", "step=0.1", "instruments"),
        ('["damage"][:, None]', '["damage"][:, None] / 2', "best rates"),
    ]:
        edited_example(tmp_path, old, new)
        with pytest.raises(ValueError, match=f"has changed since.*give another .*{named}"):
            baselines.train(carbon_run, carbon_run)
    for name in ("evaluate", "replay"):
        code, text = command(name, carbon_run)
        assert (code, "Undo the edit" in text) == (1, True)
    assert contents(carbon_run) == before
    edited_example(tmp_path, "# 0 with no tax", "# a better comment")
    assert baselines.train(carbon_run, carbon_run, {"total_timesteps": 240})["timesteps"] == 240


@pytest.mark.parametrize("lost", ["summary", "record"])
def test_an_edit_is_noticed_without_the_summary_or_without_a_record(carbon_run, lost, tmp_path):
    if lost == "summary":
        (carbon_run / "summary.json").unlink()
    else:
        kept = {key: value for key, value in summary(carbon_run).items() if key != "rules"}
        (carbon_run / "summary.json").write_text(json.dumps(kept))
        shutil.rmtree(carbon_run / "checkpoints")
    assert load_run(carbon_run).env_id == "CarbonTax-v0"
    edited_example(tmp_path, "cost * cut**2 / 2", "cost * cut**2")
    with pytest.raises(ValueError, match="has changed since"):
        load_run(carbon_run)


def test_runs_from_before_and_after_an_edit_are_not_averaged(carbon_run, tmp_path):
    baselines.train(carbon(total_timesteps=160, seed=1), tmp_path / "same")
    edited_example(tmp_path, "cost * cut**2 / 2", "cost * cut**2")
    baselines.train(carbon(total_timesteps=160, seed=2), tmp_path / "other")
    groups = group_seeds(find_runs([carbon_run, tmp_path / "other", tmp_path / "same"]))
    assert [[run.summary["seed"] for run in group.runs] for group in groups] == [[0, 1], [2]]


@pytest.mark.usefixtures("no_report")
def test_a_run_is_refused_once_its_objective_is_another(tmp_path):
    econ_env.register_welfare("mine")(lambda shown: shown.coin.min(axis=1))
    env = {"skills": [1, 4, 9], "bracket_cutoffs": [0], "welfare": "mine"}
    baselines.train(tiny(env=env, total_timesteps=80), tmp_path)
    assert load_run(tmp_path).env["welfare"] == "mine"
    objectives._REGISTERED["mine"] = lambda shown: shown.coin.mean(axis=1)
    with pytest.raises(ValueError, match="has changed since"):
        load_run(tmp_path)


def test_instruments_are_shown_in_their_own_units(command):
    found = baselines.compare([157, 0.157], two(), n_episodes=2)
    assert comparison_tables(found)[-1].rows[0] == ["Your planner", "157", "0.157"]
    panel = comparison_panels(found)[0]
    assert [row["value"] for row in panel.rows[:2]] == pytest.approx([157, 0.157])
    history = [{"timesteps": 0, "rate_0": 157, "rate_1": 0.157, "tax_cap": 1}]
    panel = rate_history(Group("", [StoredRun(Path(), {}, history)]), found, "")
    assert [row["value"] for row in panel.rows] == [157, 0.157, 1]
    text = command("schedule", "--warmup", 0, "--slope", 0.01, "--set", "env_id=Two-v0")[1]
    assert re.search(r"price +tariff +episodes.*\n150 +0\.3 +75 ", text, re.DOTALL)


def python(code, folder):
    """What a new process prints, in which any warning is an error."""
    command = [sys.executable, "-W", "error::UserWarning", "-c", code]
    return subprocess.check_output(command, cwd=folder, text=True).split()


def test_a_pickled_spec_brings_its_economy_and_objectives_to_another_process(tmp_path):
    """RL Zoo hands each process of a SubprocVecEnv a spec, and nothing else."""
    shutil.copy(EXAMPLE, tmp_path)
    plugins.load(str(tmp_path / EXAMPLE.name))
    econ_env.register_welfare("mine")(lambda shown: shown.coin.min(axis=1))
    specs = gym.spec("CarbonTaxContinuous-v0"), gym.spec("TaxEconomy-v0")
    assert json.loads(specs[0].to_json())["kwargs"] == {"env_id": specs[0].id}
    (tmp_path / "specs").write_bytes(pickle.dumps(specs))
    code = """
import pickle
carbon, labor = pickle.loads(open("specs", "rb").read())
print(*carbon.make().unwrapped.instrument_names)
print(labor.make(welfare="mine").unwrapped.config.objective)
"""
    assert python(code, tmp_path) == ["carbon_tax", "mine"]


@pytest.mark.parametrize(
    "lookup", ["econ_env.evaluate([0.4], 'C-v0')", "gymnasium.make('TaxEconomy-v0', welfare='w')"]
)
def test_entry_points_whose_modules_are_imported_first_load_at_a_lookup(lookup, tmp_path):
    economy = EXAMPLE.read_text().partition("econ_env.register_economy(")[0]
    register = "econ_env.register_economy('{}-v0', CarbonEconomy, CarbonConfig)".format
    files = {
        "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        "mine-1.dist-info/entry_points.txt": "[econ_env.plugins]\n"
        "a = first:a\nb = first:b\nc = second\nd = third:d\ne = second:e\nw = first:w",
        "first.py": f"{economy}\ndef a(): {register('A')}\ndef b(): {register('B')}\n"
        "def w(): econ_env.register_welfare('w')(lambda shown: shown.coin[:, 0])",
        "second.py": f"from first import *\n{register('C')}\ndef e(): {register('E')}",
        "third.py": f"{economy}\ndef d(): {register('D')}",
    }
    (tmp_path / "mine-1.dist-info").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    code = """
import first, gymnasium, econ_env
def show(): print("".join(sorted(name[0] for name in gymnasium.registry if len(name) == 4)))
show()
{}
show()
first.a()  # which changes nothing
"""
    assert python(code.format(lookup), tmp_path) == ["D", "ABCDE"]


def small_town(**given):
    return gym.make("TaxEconomy-v0", skills=[1, 9], **given)


@pytest.mark.parametrize(
    ("entry_point", "keywords"),
    [
        (f"{__name__}:small_town", {}),
        ("gymnasium:make", {"id": "TaxEconomy-v0", "skills": [1, 9]}),
    ],
)
def test_an_alias_may_name_its_function(entry_point, keywords):
    gym.register("Mine-v0", entry_point, kwargs=keywords | {"n_periods": 2})
    own = econ_env.evaluate([0.4] * 7, "TaxEconomy-v0", {"skills": [1, 9], "n_periods": 2}, 1)
    assert econ_env.evaluate([0.4] * 7, "Mine-v0", n_episodes=1).mean_return == own.mean_return
    with pytest.raises(ValueError, match="unknown env id 'CartPole-v1'"):
        registry.find("CartPole-v1")


def test_a_study_is_refused_once_its_plugin_has_other_rules(tmp_path):
    edited_example(tmp_path)
    terms = carbon().to_dict(), tmp_path / "study", 2, None, "study"
    write_identity(terms[1], plan_study(*terms), authors=[])
    (terms[1] / "curves.csv").touch()
    assert plan_study(*terms).rules
    edited_example(tmp_path, "cost * cut**2 / 2", "cost * cut**2")
    with pytest.raises(ValueError, match="has changed since the stored study"):
        plan_study(*terms)

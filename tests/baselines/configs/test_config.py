import zipfile

import pytest

from baselines.configs.loading import PRESETS, load_config, parse_overrides, to_yaml
from baselines.configs.timetable import announcement, opens_at
from baselines.runs.building import new_run
from tests.baselines.tiny import tiny

CLEAN = "algo: sac\nenv_id: TaxEconomyContinuous-v0\nhyperparameters:\n  learning_rate: 0.001\n"


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_opens_its_mask_within_its_budget_and_round_trips(preset, tmp_path):
    config = load_config(preset)
    share = 0.7 if preset == "savings-sac" else 1  # which keeps the ruinous rates closed
    assert config.new_curriculum().is_taught or opens_at(config, share).progress < 0.8
    assert config.schedule or config.workforce.in_trainer
    (tmp_path / "config.yaml").write_text(to_yaml(config.to_dict()))
    assert load_config(tmp_path / "config.yaml") == config


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.001", "1e-3  # fast").encode(),
        (CLEAN + "env:\nstopper:\ncurriculum:\n\n").encode(),
    ],
)
def test_a_config_as_people_save_it_reads_as_a_clean_one(saved, tmp_path):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert load_config(tmp_path / "saved.yaml") == load_config(tmp_path / "clean.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"algo: ppo\nalgo: sac", "line 2.*twice"),
        (b"env:\n\tn_workers: 4", "line 2.*tabs"),
        (b"algo: caf\xe9", "UTF-8"),
        (b"- ppo", "keys and values"),
        (b"algo: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (b"format_version: 4", "upgrade"),
    ],
)
def test_a_bad_file_names_the_cause(text, message, tmp_path):
    (tmp_path / "bad.yaml").write_bytes(text)
    with pytest.raises(ValueError, match=message):
        load_config(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("total_timestep=5", "did you mean 'total_timesteps'"),
        ("env.skils=[1,2]", "env: .*did you mean 'skills'"),
        ("hyperparameters.gama=0", "did you mean 'gamma'"),
        ("hyperparameters.gamma=2", "gamma: must be less than or equal to 1"),
        ("env_id=TaxEconomy", "did you mean 'TaxEconomy-v0'"),
        ("algo=sac", "TaxEconomyContinuous-v0"),
        ("curriculum.schedule.slope=-1", r"curriculum\.schedule: slope"),
        ("env.tax_annealing_schedule=[1,1]", "two schedules"),
        ("hyperparameters.batch_size=2559", "minibatch of one"),
        ("stopper=plato", "did you mean 'plateau'"),
        ("seed", "dotted.key=value"),
    ],
)
def test_a_bad_setting_names_the_fix(assignment, message):
    with pytest.raises(ValueError, match=message):
        load_config("ppo", parse_overrides([assignment]))


def test_a_config_can_start_from_a_preset():
    config = load_config({"preset": "sac", "hyperparameters": {"tau": 0.5}})
    assert config == load_config("sac", {"hyperparameters.tau": 0.5})


@pytest.mark.parametrize(("clock", "schedule"), [("episodes", [3, 0.07]), ("steps", [10, 0.003])])
def test_the_announced_step_is_when_the_mask_really_opens(clock, schedule):
    config = tiny(curriculum={"clock": clock, "schedule": schedule}, hyperparameters__n_steps=1)
    trainer = new_run(config).trainer
    while trainer.tax_cap < 1:
        trainer.advance(1)
    assert f"step {trainer.timesteps:,} " in announcement(config)[0]
    assert announcement(config)[1] is None
    assert "before the mask" in announcement(load_config(config, {"total_timesteps": 100}))[1]


def test_a_config_keeps_the_rows_of_a_map_file(tmp_path):
    (tmp_path / "map.txt").write_text("w..\r\n..s\r\n...\r\n")
    config = load_config("world-scripted", {"env.layout": str(tmp_path / "map.txt")})
    assert config.env["layout"] == ["W..", "..S", "..."]


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        ("ppo", "hyperparameters:\n  # gamma: 0.5\ncurriculum:\n  # clock: steps\nenv:\n"),
        ("ppo", "curriculum:\n  schedule:\n    # warmup: 0.5\n"),
        ("ppo", "hyperparameters:\n  ent_coef:\n    # kind: cosine\n"),
        ("dqn", "env:\n  skills:\n    # - 1\n"),
        ("world-two-level-equality", "env:\n  # eta: 0.1\nevaluation:\nstopper:\n"),
        ("labor-two-level", "hyperparameters:\n  workers:\n  planner:\n  first_phase:\n"),
        ("labor-two-level", "hyperparameters:\n  planner:\n    learning_rate:\n"),
    ],
)
def test_a_key_whose_children_are_commented_out_keeps_the_presets(preset, text, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"preset: {preset}\n{text}")
    assert load_config(tmp_path / "mine.yaml") == load_config(preset)


def test_an_empty_section_of_a_dict_keeps_the_presets():
    empty = dict.fromkeys(["env", "curriculum", "hyperparameters"])
    assert load_config({"preset": "dqn"} | empty) == load_config("dqn")


@pytest.mark.parametrize("null", ["null", "~"])
def test_a_null_schedule_turns_annealing_off(null, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"preset: ppo\ncurriculum:\n  schedule: {null}\n")
    assert load_config(tmp_path / "mine.yaml").schedule is None
    assert load_config({"preset": "ppo", "curriculum": {"schedule": None}}).schedule is None


def test_a_misspelt_empty_section_is_named(tmp_path):
    (tmp_path / "mine.yaml").write_text("preset: ppo\ncuriculum:\n")
    with pytest.raises(ValueError, match="did you mean 'curriculum'"):
        load_config(tmp_path / "mine.yaml")


@pytest.mark.parametrize("given", ["logs/best_model.zip", "logs/best_model", "logs"])
def test_an_sb3_model_is_named_with_the_way_to_score_it(given, command, tmp_path):
    (tmp_path / "logs").mkdir()
    with zipfile.ZipFile(tmp_path / "logs/best_model.zip", "w") as model:
        for name in ("data", "policy.pth", "_stable_baselines3_version"):
            model.writestr(name, b"\x80")
    code, text = command("evaluate", given)
    assert code == 1
    assert "SB3 model" in text
    assert "econ_env.evaluate(PPO.load('logs/best_model.zip')" in text


def test_a_map_is_found_beside_its_config_and_then_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "study").mkdir()
    (folder / "config.yaml").write_text("preset: world-scripted\nenv: {layout: map.txt}")
    (tmp_path / "map.txt").write_text("S..\n..W")
    assert load_config("study").env["layout"] == ["S..", "..W"]
    (folder / "map.txt").write_text("W..\n..S")
    assert load_config("study/config.yaml").env["layout"] == ["W..", "..S"]
    assert load_config("study", {"env.layout": "map.txt"}).env["layout"] == ["S..", "..W"]

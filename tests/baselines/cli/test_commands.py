import json
import re
import shutil

import pytest
from PIL import Image

from baselines.configs.loading import load_config
from baselines.storage.folder import RunFolder
from tests.baselines.tiny import assert_same_run, rows, summary, tiny

SMALL = ["--episodes", 3, "--set", "env.n_workers=10"]


@pytest.mark.usefixtures("no_report")
def test_train_announces_the_mask_warns_and_shows_the_ladder(command, config_file):
    code, text = command(
        "train", config_file(tiny()), "--out", "run", "--set", "curriculum.schedule=[0.5,1]"
    )
    assert code == 0
    assert "fully open at step 2,400" in text
    assert "warning: the budget ends at step 1,600" in text
    assert re.search(r"Learned planner.*Saez.*Optimum", text, re.DOTALL)


def test_several_seeds_equal_separate_runs(command, config_file, finished_run, tmp_path):
    code, text = command("train", config_file(tiny()), "--out", "both", "--seeds", 2)
    assert (code, "both (2 seeds)" in text) == (0, True)
    assert_same_run(tmp_path / "both/seed-0", finished_run)
    assert summary(tmp_path / "both/seed-1")["seed"] == 1


def test_evaluate_repeats_the_published_table(command, finished_run):
    assert (
        json.loads(command("evaluate", finished_run, "--json")[1]) == summary(finished_run)["final"]
    )


@pytest.mark.parametrize(
    "typed", ["0.1,0.12,0.22,0.24,0.32,0.35,0.37", "[10%; 12 %; 22% 24% 32% .35, 37%]"]
)
def test_typed_rates_join_the_ladder(command, typed):
    standing = json.loads(command("evaluate", "ppo", "--rates", typed, "--json", *SMALL)[1])
    federal = next(row for row in standing["ladder"] if row["name"] == "US federal")
    assert standing["planners"][0]["score"] == pytest.approx(federal["score"])


def test_a_config_with_nothing_trained_shows_the_ladder_and_the_bound(command):
    code, text = command("evaluate", "fixed-weight", *SMALL)
    assert (code, "Mirrlees bound" in text, "Learned" in text) == (0, True, False)


def test_schedule_goes_forwards(command, tmp_path):
    code, text = command(
        "schedule", "--warmup", 100, "--slope", 0.01, "--n-envs", 2, "--out", "cap.png"
    )
    assert code == 0
    assert re.search(r"0\.15 +115 +2,300 +2\.3%", text)
    assert (tmp_path / "cap.png").read_bytes().startswith(b"\x89PNG")


def test_schedule_goes_backwards(command):
    text = command(
        "schedule", "ppo", "--total-timesteps", 256_000, "--start", "10%", "--end", "60 episodes"
    )[1]
    assert "{kind: linear, warmup: 0.1, slope: 2.0}" in text
    assert "tax_annealing_schedule=(10, 0.02)" in text


@pytest.mark.usefixtures("no_report")
def test_tune_writes_a_config_that_trains(command, config_file, tmp_path):
    tuning = {
        "n_seeds": 1,
        "n_verdict_seeds": 2,
        "space": {"hyperparameters": {"net_arch": [[8]]}},
    }
    code, text = command(
        "tune",
        config_file(tiny(), tuning=tuning),
        "--out",
        "study",
        "--trials",
        3,
        "--processes",
        1,
    )
    assert (code, "fresh seeds" in text) == (0, True)
    trials = rows(tmp_path / "study/trials.csv")
    assert (trials[1]["warmup"], trials[1]["slope"]) == ("0.05", "2.0"), "the config's own schedule"
    helps = "Annealing helps" in text
    best = max(trials, key=lambda row: float(row["value"])) if helps else trials[0]
    assert command("train", "study/best.yaml", "--out", "run")[0] == 0
    assert rows(tmp_path / "run/metrics.csv")[-1]["mean_return"] == best["value"]
    assert (load_config("study/best.yaml").schedule is not None) == (best["annealing"] == "True")


TUNE = ["tune", "ppo", "--out", "new", "--trials", 3, "--set"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "pop", "--out", "new"], "did you mean 'ppo'"),
        (["train", "missing.yaml", "--out", "new"], "does not exist"),
        (["train", "ppo", "--out", "new", "--from-best"], "earlier run"),
        (["evaluate", "ppo", "--rates", "0.1,0.2"], "7 numbers"),
        (["evaluate", "ppo", "--rates", "30"], "30% is 0.3"),
        (["report", "nowhere"], "summary.json"),
        (["schedule", "--warmup", 5], "--slope"),
        (["schedule", "--start", "50%", "--end", "10%"], "end after it starts"),
        ([*TUNE, "tuning.space.warmup={low: 0.2, high: 0.1}"], "reversed"),
        ([*TUNE, "tuning.space.slope={low: 3, high: 3}"], "empty"),
        ([*TUNE, "tuning.space.kind=[]"], "list of choices"),
        ([*TUNE, "tuning.space.slope=[0]"], "above 0"),
        ([*TUNE, "tuning.space.warmup=[30]"], "within the budget"),
        ([*TUNE, "tuning.space.end=[42]"], "every end to try"),
        ([*TUNE, "tuning.space.warmpu=[0]"], "did you mean 'warmup'"),
        ([*TUNE, "tuning.space.hyperparameters.gama=[0]"], "did you mean 'gamma'"),
        ([*TUNE, "tuning.space.hyperparameters.n_epochs={low: 1, high: 5}"], "integer: true"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, tmp_path, arguments, message):
    code, text = command(*arguments)
    assert (code, text.count("\n")) == (1, 1)
    assert message in text
    assert not list(tmp_path.iterdir())


def test_replay_makes_a_gif_and_a_log(command, finished_run, tmp_path):
    assert command("replay", finished_run, "--out", "episode.gif")[0] == 0
    assert Image.open(tmp_path / "episode.gif").n_frames == 4
    assert len(rows(tmp_path / "episode.csv")) == 4 * 10


def test_a_planner_trains_in_the_world_and_its_report_shows_the_workers(
    command, config_file, tmp_path
):
    env = {"n_periods": 4, "period_length": 25, "welfare": "inverse_income_utility"}
    code, text = command("train", config_file(tiny("world-scripted", env=env)), "--out", "run")
    assert (code, "product" in text, summary(tmp_path / "run")["score"]) == (0, True, None)
    coin = {"tax": 0.0, "transfer": 0.0}
    for row in rows(tmp_path / "run/figures/transfers.csv"):
        coin[row["series"]] += float(row["value"])
    assert coin["tax"] == pytest.approx(coin["transfer"])
    assert any(float(row["value"]) for row in rows(tmp_path / "run/figures/activity.csv"))
    assert command("replay", "run", "--frames", 2)[0] == 0
    assert len(rows(tmp_path / "run/replay.csv")) == 100 * 4


@pytest.mark.parametrize("start", ["preset: dynamic-ppo\n", "preset: ppo\n", ""])
def test_a_key_with_nothing_after_it_changes_nothing(start, tmp_path):
    blanks = "seed:\nenv:\n  at_horizon:\n  n_periods: # 5\nhyperparameters: {gamma: }\n"
    (tmp_path / "blank.yaml").write_text(start + blanks)
    (tmp_path / "plain.yaml").write_text(start + "seed: 0\n")
    assert load_config(tmp_path / "blank.yaml") == load_config(tmp_path / "plain.yaml")


@pytest.mark.parametrize("slip", ["{n_workers:20}", "{strict_mask}", "{at_horizon: null}"])
def test_a_slip_does_not_pass_as_a_blank_key(slip, tmp_path):
    (tmp_path / "slip.yaml").write_text(f"env: {slip}")
    with pytest.raises(ValueError, match=r"env"):
        load_config(tmp_path / "slip.yaml")


def test_commands_say_that_a_run_is_unfinished(command, finished_run, tmp_path):
    run = shutil.copytree(finished_run, tmp_path / "run")
    assert "unfinished" not in command("evaluate", "run")[1]
    stopped = summary(run) | {"status": "interrupted", "timesteps": 800}
    (run / "summary.json").write_text(json.dumps(stopped))
    note = "is unfinished (interrupted at step 800 of 1,600)"
    assert note in json.loads(command("evaluate", "run", "--json")[1])["unfinished"][0]
    assert note in command("evaluate", "run")[1]
    assert note in command("replay", "run", "--frames", 1)[1]


def test_adapt_is_refused_beside_another_writer(command, finished_run):
    with RunFolder(finished_run).claim():
        code, text = command("adapt", finished_run)
    assert (code, "another process" in text) == (1, True)

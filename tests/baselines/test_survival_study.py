"""The manual's study of whether a planner's gain survives adaptation."""

from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest

from baselines import train
from benchmarks.results import Results, seeded
from benchmarks.survival import design
from benchmarks.survival.paper import PaperRecipe
from benchmarks.survival.report import table
from benchmarks.survival.trials import OURS, PRESET, PRODUCT, UTILITY, Contest, FirstPhase
from econ_env.planners import Policy
from econ_env.workers.policies import load_workers

ROOT = Path(__file__).parents[2]
SCALE = 0.005


class Quotient(NamedTuple):
    seed: int

    def run(self, dividend):
        return {"return": dividend / self.seed}


def test_a_failed_trial_is_named_and_the_others_are_kept(tmp_path):
    file, trials = tmp_path / "trials.jsonl", [Quotient(0), Quotient(2)]
    with pytest.raises(SystemExit, match=r"Quotient\(seed=0\): division by zero"):
        Results(file).finish(trials, 6)
    assert Results(file).of(trials) == [{"trial": [2], "return": 3}]


@pytest.mark.parametrize("part", [*design.CONTESTS, "paper"])
def test_the_manual_has_the_figures_of_the_stored_trials(part):
    results = Results(ROOT / "benchmarks/survival/published/trials.jsonl")
    trial = PaperRecipe() if part == "paper" else design.contests(results, 1)[part]
    found = results.of(seeded([trial], design.SEEDS))
    manual = (ROOT / "docs/studies.md").read_text()
    for row in table(found, getattr(trial, "objective", PRODUCT)).splitlines()[2:]:
        assert row.split("|", 2)[2].replace("|  |", "| |") in manual


@pytest.mark.filterwarnings("ignore")
def test_a_first_phase_has_the_workers_that_the_train_command_gives(tmp_path):
    (first := FirstPhase(3, SCALE)).run(tmp_path)
    changes = {"seed": 3, "total_timesteps": 1280, "hyperparameters.first_phase.share": 1}
    changes["evaluation"] = {"n_evaluations": 1, "n_episodes": 2, "n_final_episodes": 2}
    train(PRESET, tmp_path / "run", changes)
    ours, theirs = (load_workers(path) for path in (first.workers(tmp_path), tmp_path / "run"))
    np.testing.assert_array_equal(ours.members[0][0][0], theirs.members[0][0][0])


def test_a_contest_plays_the_falling_rate_that_it_names(tmp_path):
    planners = [OURS, "40% with a trend of 30%"]
    found = Contest(UTILITY, planners, design.PATIENT, scale=SCALE).run(tmp_path)
    assert list(found["planners"]) == planners
    assert found["evolved"][OURS].level != 0
    planner = Policy.load(tmp_path / "rate-0.4-0.3.npz")
    env = gym.make("GatherTradeBuild-v0")
    observation, rates = env.reset(seed=0)[0], []
    for _ in range(10):
        observation, *_, info = env.step(planner.predict(observation)[0])
        rates.append(info["rates"][0])
    assert rates[::5] == pytest.approx([0.7, 0.4])

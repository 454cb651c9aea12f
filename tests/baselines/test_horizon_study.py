"""The manual's study of how an episode should end."""

from pathlib import Path

import pytest

from benchmarks.horizon.trials import SETUPS, SPACES, candidates
from benchmarks.results import Results, seeded
from benchmarks.studies import mean_and_spread

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("preset", SPACES)
def test_the_manual_has_the_returns_of_the_stored_trials(preset):
    results = Results(ROOT / "benchmarks/horizon/published/trials.jsonl")
    manual = (ROOT / "docs/results.md").read_text().splitlines()
    rows = [line for line in manual if line.startswith(f"| {preset[-3:].upper()} | t")]
    rows = rows[:3] if preset.startswith("dynamic") else rows[3:]
    for setup, row in zip(SETUPS, rows, strict=True):
        best = results.best(candidates(preset, setup, scale=1), [0])
        found = results.of(seeded([best], range(100, 110)))
        assert len(found) == 10
        assert mean_and_spread([each["return"] for each in found], 2) in row


@pytest.mark.filterwarnings("ignore:.*the (tax )?mask")
def test_a_trial_is_judged_on_longer_episodes_than_it_trains_on():
    found = candidates("dynamic-ppo", "termination", scale=0.03)[0].run()
    assert found["return"] > 4 * found["short_return"] > 0

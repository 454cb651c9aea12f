"""Scripts start jobs, with or without a `__main__` guard."""

import subprocess
import sys

from tests.baselines.test_plugins import EXAMPLE

UNGUARDED = """
from unittest import mock
import baselines, gymnasium as gym

print("begun")

def town():
    return gym.make("TaxEconomy-v0", skills=[1, 9])

gym.register("Town-v0", f"{__name__}:town")

def train(task, seed):
    gym.make("CarbonTax-v0"), gym.make("Town-v0")
    return [0.3] * 7

with mock.patch("baselines.reports.suite_report.write_page"):
    results = baselines.run_suite(train, "out", "labor", 1, n_processes=2)
print(results.error[0], results.score[0] > 0.5)
"""

GUARDED = """
import sys
from baselines.jobs import run_jobs

sys.setrecursionlimit(1234)

if __name__ == "__main__":
    print(*run_jobs([sys.getrecursionlimit]))
"""

IMPORTED = """
from baselines.jobs import run_jobs

print("begun")

def job():
    return 42

print(*run_jobs([job]))
"""


def run(folder, *arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, text=True).split()


def test_a_script_with_no_guard_runs_once_and_its_jobs_know_its_economies(tmp_path):
    economy = EXAMPLE.read_text().partition('if __name__ == "__main__":')[0]
    (tmp_path / "script.py").write_text(economy + UNGUARDED)
    assert run(tmp_path, "script.py") == ["begun", "None", "True"]


def test_what_a_script_sets_above_its_guard_holds_in_its_jobs(tmp_path):
    (tmp_path / "script.py").write_text(GUARDED)
    assert run(tmp_path, "script.py") == ["1234"]


def test_a_module_that_starts_jobs_as_it_is_imported_runs_once(tmp_path):
    (tmp_path / "experiment.py").write_text(IMPORTED)
    assert run(tmp_path, "-c", "import experiment") == ["begun", "42"]

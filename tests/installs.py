"""Installs the committed project in new venvs, and uses it there: `make installs`.

This takes minutes, so it is not part of the test suite. Name cases to run only those.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PINS = ["--constraint", str(ROOT / "constraints.txt")]
LOWEST_TESTS = (
    *("curricula", "baselines/cli", "baselines/trainers/sb3", "baselines/runs/test_run.py"),
    *("baselines/storage/test_checkpoints.py", "baselines/tuning/test_database.py"),
    "baselines/jobs/test_processes.py",
    *("econ_env/adapters/test_contract.py", "econ_env/adapters/test_annealing.py"),
)
PLAY = (
    "import baselines, econ_env; assert 'site-packages' in econ_env.__file__; "
    "planner, keywords = baselines.load_planner('builtin:world'), {'workers': 'trained'}; "
    "assert econ_env.evaluate(planner, 'GatherTradeBuild-v0', keywords, 4).productivity > 1000"
)


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def install(folder, *arguments):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", *arguments)


def use(folder, prefix=()):
    options = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}}
    small = ["--set", "total_timesteps=5120", "--set", "env.skills=[1,2,4,9]"]
    run(*prefix, folder / "venv/bin/econ-env", "train", "ppo", "--out", "run", *small, **options)
    run(*prefix, folder / "venv/bin/python", "-c", PLAY, **options)


def wheel(folder):
    """With the package folder read-only. Root must first give up its right to ignore that."""
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", folder / "clone", cwd=folder)
    install(folder, *PINS, next(folder.glob("*.whl")))
    packages = next(folder.glob("venv/lib/*/site-packages"))
    ours = [packages / name for name in ("econ_env", "baselines", "curricula")]
    run("chmod", "-R", "a-w", *ours)
    use(folder, ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else [])
    run("chmod", "-R", "u+w", *ours)
    assert not [file for each in ours for file in each.rglob("*.nbi")]
    assert list((folder / "cache").rglob("*.nbi"))


def git(folder):
    install(folder, *PINS, f"git+{ROOT.as_uri()}")
    use(folder)


def lowest(folder):
    """Every dependency but torch at its lower bound, under the tests that lean on them most."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needs = [need for need in needs if not need.startswith("torch")]
    tools = ["pytest", "hypothesis", *re.findall("torch==.*", Path(PINS[1]).read_text())]
    tools.append("pyparsing<3.3")  # newer ones warn about old matplotlib, which a test forbids
    install(folder, *(need.replace(">=", "==") for need in needs), *tools, f"git+{ROOT.as_uri()}")
    shutil.copytree(ROOT / "tests", folder / "tests")
    chosen = [f"tests/{name}" for name in LOWEST_TESTS]
    pytest = [folder / "venv/bin/python", "-m", "pytest", "-q", "--import-mode=importlib"]
    run(*pytest, *chosen, cwd=folder)


CASES = {case.__name__: case for case in (wheel, git, lowest)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](Path(folder))
        print(f"{name}: works")

"""Caching and threads, tried on a copy of the package or in a process of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import econ_env

CALLER = """
import numpy as np
from econ_env.economics.distribution import summarize
out = np.zeros(12, np.float32)
summarize(np.array([1.0, 1.0]), np.zeros(1), out)
print(out[-1])
"""


def run(code, folder=None, **environment):
    command = [sys.executable, "-c", code]
    options = {"cwd": folder, "env": os.environ | environment, "text": True, "timeout": 200}
    return subprocess.check_output(command, **options).strip()


def copy_package(folder):
    source = Path(econ_env.__file__).parent
    return shutil.copytree(
        source, folder / "econ_env", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_an_edit_to_a_callee_in_another_file_is_noticed(tmp_path):
    callee = copy_package(tmp_path) / "economics/welfare.py"
    assert run(CALLER, tmp_path) == "1.0"
    assert list(tmp_path.rglob("*summarize*.nbc")), "the caller is cached"
    callee.write_text(callee.read_text().replace("(2 * weighted", "(0.5 * weighted"))
    assert run(CALLER, tmp_path) == "0.25"


def test_compiling_is_announced_once_and_loading_from_the_cache_is_silent(tmp_path):
    copy_package(tmp_path)
    code = "import sys; sys.stderr = sys.stdout" + CALLER
    assert [run(code, tmp_path).count("is compiling") for _ in range(2)] == [1, 0]


def test_no_writable_cache_folder_is_no_failure(tmp_path):
    package, blocked = copy_package(tmp_path), tmp_path / "a file"
    for path in (blocked, *(file.parent / "__pycache__" for file in package.rglob("__init__.py"))):
        path.touch()  # a file in a folder's place stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run(CALLER, tmp_path, **homes) == "1.0"
    assert not list(tmp_path.rglob("*.nbc"))


def test_threads_change_no_result_and_survive_a_fork():
    code = """
import multiprocessing, gymnasium as gym, numpy as np
def total():
    envs = gym.make_vec("econ_env:TaxEconomy-v0", 1000)
    envs.reset(seed=0)
    print(envs.step(np.full((1000, 7), 5))[1].sum(), flush=True)
total()
child = multiprocessing.get_context("fork").Process(target=total)
child.start(); child.join()
"""
    results = [run(code, NUMBA_NUM_THREADS=n).split() for n in ("1", "3")]
    assert results[0] == results[1] == [results[0][0]] * 2


def test_a_damaged_cache_is_mended_and_one_that_cannot_be_written_is_skipped(tmp_path):
    copy_package(tmp_path)
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run(full_disk + CALLER, tmp_path) == run(CALLER, tmp_path) == "1.0"
    indexes = list(tmp_path.rglob("*summarize*.nbi"))
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(b"")
    assert run(CALLER, tmp_path) == "1.0"
    assert indexes[0].stat().st_size > 100


def test_every_id_gives_the_same_results_without_compiling():
    code = """
import gymnasium as gym
from econ_env.adapters.registry import ENV_IDS
for name in (name for name in ENV_IDS if "Continuous" not in name):
    small = {"period_length": 15, "regen_prob": 0.5} if "Gather" in name else {"n_workers": 4}
    small = {"n_skills": 2, "n_assets": 10, "discount": 0.6} if "Savings" in name else small
    small |= {"learning": {"n_steps": 1}} if "Learning" in name else {}
    env = gym.make(name, n_periods=2, **small)
    env.reset(seed=0)
    print(*(env.step(env.action_space.neutral + 6)[4]["welfare"] for _ in range(2)))
"""
    plain, compiled = (
        run(code, NUMBA_DISABLE_JIT=flag, PYTHONWARNINGS="error::RuntimeWarning").split()
        for flag in "10"
    )
    assert list(map(float, plain)) == pytest.approx(list(map(float, compiled)), rel=1e-3)


def test_an_index_that_names_another_signatures_code_is_a_miss(tmp_path):
    (tmp_path / "halving.py").write_text(
        "from econ_env.core.jit import kernel\n@kernel\ndef half(x):\n    return x / 2"
    )
    code = """
import importlib, halving
from numba.core.caching import IndexDataCacheFile
halving.half(3)
halving.half._cache.flush()  # which frees the name of that code's file
save, IndexDataCacheFile._save_data = IndexDataCacheFile._save_data, lambda *_: None
importlib.reload(halving).half(2.5)  # as if killed between the index and the code
IndexDataCacheFile._save_data = save
for _ in range(2):
    half = importlib.reload(halving).half
    print(half(2.5), len(half.stats.cache_hits))
"""
    assert run(code, tmp_path).split() == ["1.25", "0", "1.25", "1"]

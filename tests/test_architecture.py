"""The import rules of docs/architecture.md."""

import ast
import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = {  # from the top; each may import only those after it
    "econ_env": [
        "economies",
        "rllib",
        "extending",
        "evaluation",
        "adapters",
        "workers",
        "learning",
        "planners",
        "base",
        "economics",
        "core",
    ],
    "baselines": [
        "cli",
        "tuning",
        "suite",
        "runs",
        "jobs",
        "trainers",
        "surveys",
        "reports",
        "storage",
        "configs",
    ],
}
TORCH = {"torch", "stable_baselines3", "sb3_contrib"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def libraries(files):
    return {name[0] for file in files for name in imports(file)} - sys.stdlib_module_names


def test_curricula_needs_only_numpy_and_gymnasium():
    assert libraries((ROOT / "curricula").rglob("*.py")) == {"curricula", "numpy", "gymnasium"}


def test_the_envs_know_nothing_of_training():
    assert not libraries((ROOT / "econ_env").rglob("*.py")) & {*TORCH, "baselines", "optuna"}


def test_all_torch_code_is_in_the_trainers():
    files = (ROOT / "baselines").rglob("*.py")
    others = [file for file in files if file.parent.name != "sb3"]
    assert not libraries(others) & TORCH


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_imports_only_those_below(package):
    order = LAYERS[package]
    for file in set((ROOT / package).rglob("*.py")) - {ROOT / package / "__init__.py"}:
        own = order.index(file.relative_to(ROOT / package).parts[0].removesuffix(".py"))
        for name in imports(file):
            if name[0] == package:
                assert order.index(name[1]) >= own, f"{file} imports {'.'.join(name)}"


def test_no_economy_imports_another_but_for_the_grid_search():
    for file in (ROOT / "econ_env/economies").glob("*/**/*.py"):
        others = {n[2] for n in imports(file) if n[1:2] == ["economies"] and "grid" not in n}
        assert others <= {file.relative_to(ROOT).parts[2]}, file


@pytest.mark.parametrize("package", ["baselines", "econ_env/economies"])
def test_no_modules_import_each_other_in_a_circle(package):
    graph = {}
    for file in (ROOT / package).rglob("[!_]*.py"):
        names = [".".join(name[:end]) for name in imports(file) for end in (-1, None)]
        graph[".".join(file.relative_to(ROOT).with_suffix("").parts)] = names
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > len(graph) > 50


def test_only_training_loads_torch_and_only_drawing_loads_matplotlib():
    code = (
        "import sys, gymnasium, baselines.cli; from baselines import load_planner\n"
        "env = gymnasium.make('econ_env:TaxEconomy-v0'); env.reset(); env.step([0] * 7)\n"
        "print(sorted({'torch', 'matplotlib', 'optuna'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("package", ["curricula", "econ_env", "econ_env.planners", "baselines"])
def test_every_public_name_is_in_the_api_page(package):
    module, page = importlib.import_module(package), (ROOT / "docs/api.md").read_text("utf-8")
    for name in module.__all__:
        assert getattr(module, name).__doc__
        assert f"`{name}" in page or f"`econ_env.{name}" in page

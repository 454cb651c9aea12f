"""A function's digest follows all that the function reads, and nothing else."""

import os
import subprocess
import sys
import types

import pytest

from baselines.storage.function_digest import function_digest

PRELUDE = """
import abc, argparse, dataclasses, enum, functools, logging, threading, typing
import numpy as np
"""
# Each script defines `train`, whose result depends on the number that takes the place of VALUE.
SCRIPTS = {
    "body": "def train(): return VALUE",
    "global": "A = VALUE\ndef train(): return [A for _ in 'ab']",
    "globals": "A = VALUE\ndef train(): return globals()['A']",
    "closure": "def make(a): return lambda: lambda: a\ntrain = make(VALUE)",
    "default": "def train(*, a=VALUE): return a",
    "partial": "train = functools.partial(lambda: VALUE)",
    "keyword": "train = functools.partial(round, ndigits=VALUE)",
    "helper": "def helper(): return train and VALUE\ndef train(): return helper()",
    "attribute": "def train(): return train.a\ntrain.a = VALUE",
    "array": "A = np.zeros(10_000); A[5000] = VALUE\ndef train(): return A",
    "generator": "A = np.random.default_rng(VALUE)\ndef train(): return A.random()",
    "unseeded": "A = np.random.default_rng()\ndef train(): return A.random() + VALUE",
    "sets": "A = {frozenset('ab'), frozenset('cd'), 'e', VALUE}\n"
    "def train(a): return a in {'x', 'y', 'z'} or A",
    "options": "A = argparse.Namespace(a=VALUE, b=np.random.rand())\ndef train(): return A.a",
    "instance": "class A:\n def __call__(self): return self.a\ntrain = A(); train.a = VALUE",
    "method": "class A(abc.ABC):\n def a(self): return VALUE\n"
    "class B(A):\n def b(self): return super().a()\ntrain = B().b",
    "property": "class A:\n @property\n def a(self): return VALUE\ndef train(): return A().a",
    "cached": "class A:\n a = functools.cached_property(lambda _: VALUE)\ntrain = lambda: A().a",
    "classmethod": "class A:\n @classmethod\n def a(cls): return VALUE\ntrain = lambda: A.a()",
    "staticmethod": "class A:\n a = staticmethod(lambda: VALUE)\ntrain = lambda: A.a()",
    "dataclass": "@dataclasses.dataclass(frozen=True)\nclass A:\n"
    " a: list[int] = dataclasses.field(default_factory=lambda: [VALUE])\ntrain = lambda: A()",
    "named tuple": "class A(typing.NamedTuple):\n a: int = VALUE\ntrain = lambda: A()",
    "enum": "class A(enum.Enum):\n a = VALUE\nB = {A.a: 0}\ntrain = lambda: B",
    "pydantic": "import pydantic\nclass A(pydantic.BaseModel):\n a: int = VALUE\n"
    "train = lambda: A()",
    "cache": "@functools.cache\ndef helper(): return VALUE\ntrain = lambda: helper()",
    "decorator": "train = np.errstate(all='ignore')(lambda: VALUE)",
    "numba": "import numba\nhelper = numba.njit(lambda: VALUE)\ntrain = lambda: helper()",
    "handles": "from os import environ; from random import choice, random; from sys import stdout\n"
    "from numpy.random import rand; A = threading.Lock(), logging.getLogger('a')\n"
    "def train(): return A, environ, choice, random, rand, stdout, VALUE",
    "module": "import mine_VALUE as mine\ndef train(): return mine.helper()",
    "whole module": "import mine_VALUE as mine\ndef train(): return getattr(mine, 'A')",
    "imported": "from mine_VALUE import helper as train",
}
WITH_TORCH = {
    "network": "import torch; torch.manual_seed(VALUE); A = torch.nn.Linear(2, 2)\n"
    "train = torch.no_grad()(lambda: A)",
}


def digest(script, value):
    names = {"__name__": "__main__"}
    exec(PRELUDE + script.replace("VALUE", str(value)), names)
    return function_digest(names["train"])


@pytest.fixture
def modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 2):
        (tmp_path / f"mine_{value}.py").write_text(f"A = {value}\ndef helper(): return A")
    yield tmp_path
    for value in (1, 2):
        sys.modules.pop(f"mine_{value}", None)


@pytest.mark.parametrize("name", SCRIPTS | WITH_TORCH)
def test_it_changes_with_what_is_read_and_not_with_comments(name, modules):
    script = (SCRIPTS | WITH_TORCH)[name]
    assert digest(script, 1) == digest(f"# A note.\n\n{script}", 1) != digest(script, 2)


@pytest.mark.parametrize("statement", ["import mine_1", "from mine_1 import helper"])
def test_it_follows_an_import_inside_the_function(statement, modules):
    script = f"def train():\n {statement}\n import no_such_module"
    before = digest(script, 0)
    assert digest(script, 0) == before
    sys.modules["mine_1"].A = 3
    assert digest(script, 0) != before


def test_the_package_of_the_function_counts_even_if_it_is_installed(tmp_path, monkeypatch):
    module = types.ModuleType("mine")
    module.__spec__ = types.SimpleNamespace(origin=str(tmp_path / "site-packages/mine.py"))
    monkeypatch.setitem(sys.modules, "mine", module)
    exec("A = 1\ndef train(): return A", vars(module))
    before = function_digest(module.train)
    module.A = 2
    assert function_digest(module.train) != before


def test_it_is_the_same_in_another_process_with_another_hash_seed(modules):
    program = f"from {__name__} import *\nfor each in SCRIPTS.values(): print(digest(each, 1))"
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    there = dict(zip(SCRIPTS, printed.split(), strict=True))
    assert there == {name: digest(script, 1) for name, script in SCRIPTS.items()}

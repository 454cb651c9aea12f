"""A digest of a user's function, which is the same in every process that runs the same script.

joblib's hasher makes the digest. Like pickle, it knows a function, a class or a module only by its
name. That suits a library's. For the user's own, this file hands it their contents: the bytecode,
and the globals, closures and defaults that the code reads. Comments and line numbers do not count.
Nor does what the code reads from files or environment variables as it runs.
"""

import argparse
import functools
import importlib.util
import io
import os
import socket
import sqlite3
import sys
import threading
import types
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from contextlib import suppress
from pathlib import Path

import numpy as np
from joblib.hashing import NumpyHasher

from baselines.storage import bytecode
from baselines.storage.installed import is_installed

_OURS = ("baselines", "curricula", "econ_env")
_HANDLES = (  # on the world outside, whose state does not count
    *(io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO),
    *(type(threading.Lock()), type(threading.RLock()), threading.Thread, threading.local),
    *(type(os.environ), socket.socket, sqlite3.Connection),
)


def function_digest(function: Callable[..., object]) -> str:
    """Digest any callable. This raises if it reads something that cannot be pickled."""
    inner = function.func if isinstance(function, functools.partial) else function
    hasher = _Hasher(home=_package_of(getattr(inner, "__module__", None)))
    hasher.dump(function)
    for definition in hasher.definitions:  # the list grows as each one names others
        hasher.dump(hasher.contents_of(definition))
    return hasher.hash(None)


class _Hasher(NumpyHasher):
    """Lists the user's functions, classes and modules in `definitions` as it meets them."""

    def __init__(self, home: str) -> None:
        """`home` is a package that counts as the user's, even if it is installed."""
        super().__init__()
        self._home = home
        self._places: dict[int, int] = {}
        self.definitions: list[object] = []

    def save(self, value: object) -> None:
        super().save(self._stand_in(value))

    def memoize(self, value: object) -> None:
        if type(value) is not tuple:  # whether equal tuples are one object is up to the compiler
            super().memoize(value)

    def contents_of(self, definition: object) -> object:
        if isinstance(definition, types.FunctionType):
            return self._contents_of_function(definition)
        members = _members(vars(definition))
        if isinstance(definition, type):
            return type(definition), definition.__bases__, members
        return members

    def _contents_of_function(self, function: types.FunctionType) -> object:
        settings = function.__defaults__, function.__kwdefaults__, vars(function)
        module = function.__globals__.get("__name__")
        if not self._is_users(module):  # a library made it, as a decorator does
            return module, function.__code__.co_qualname, bytecode.closure(function), settings
        reads = [self._part_read(read) for read in bytecode.reads(function)]
        if "globals" in function.__code__.co_names:  # by which it may read any of them
            reads.append(_members(function.__globals__))
        return function.__code__, settings, reads, list(self._imported_by(function))

    def _part_read(self, read: bytecode.Read) -> object:
        """Of `options.rate` only the rate counts, so that other options are free to change."""
        value = read.value
        for attribute in read.attributes:
            is_options = isinstance(value, argparse.Namespace | types.SimpleNamespace)
            is_own_module = isinstance(value, types.ModuleType) and self._is_users(value.__name__)
            if not (is_options or is_own_module) or attribute not in vars(value):
                break
            value = vars(value)[attribute]
        return read.name, value

    def _imported_by(self, function: types.FunctionType) -> Iterator[object]:
        """What the `import` statements inside a function take from the user's modules."""
        for name, members in bytecode.imports(function):
            if self._is_users(name):
                with suppress(ImportError):  # which the function will meet too
                    __import__(name, fromlist=members)
                    module = sys.modules[name]
                    yield [vars(module).get(member, module) for member in members] or module

    def _stand_in(self, value: object) -> object:
        """What is hashed in place of a value that pickle would name, refuse or write unsteadily."""
        if type(value) in (bool, int, float, str, bytes, tuple, list, dict):
            return value
        if isinstance(value, types.FunctionType | type | types.ModuleType):
            return self._reference_to(value)
        if isinstance(value, types.CodeType):
            names = value.co_argcount, value.co_kwonlyargcount, value.co_varnames, value.co_names
            return value.co_code, value.co_exceptiontable, value.co_consts, names
        if isinstance(value, set | frozenset):
            return type(value), sorted(value, key=lambda item: _Hasher(self._home).hash(item))
        if isinstance(value, types.MappingProxyType):
            return dict(value)
        if isinstance(value, KeysView | ValuesView | ItemsView):
            return list(value)
        if isinstance(value, _HANDLES):
            return "a handle"
        if isinstance(value, np.random.Generator) and _is_unseeded(value):  # as a `Policy` holds
            return "any random numbers"
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, functools.cached_property):
            return "cached", value.func
        if isinstance(value, types.MethodType | types.BuiltinMethodType):
            return self._stand_in_for_method(value)
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return value.requires_grad, value.numpy(force=True)  # its pickle holds an address
        if self._is_wrapper(value):
            return type(value), value.__wrapped__  # type: ignore[attr-defined]
        return value

    def _reference_to(self, value: types.FunctionType | type | types.ModuleType) -> object:
        if isinstance(value, types.ModuleType):
            if not self._is_users(value.__name__):
                return "library", value.__name__
        elif not self._is_users(value.__module__) and not _is_made_by_a_call(value):
            return "library", value.__module__, value.__qualname__
        if id(value) not in self._places:
            self._places[id(value)] = len(self.definitions)
            self.definitions.append(value)
        return "definition", value.__name__, self._places[id(value)]

    def _stand_in_for_method(self, method: types.MethodType | types.BuiltinMethodType) -> object:
        module = type(method.__self__).__module__
        is_exported = getattr(sys.modules.get(module), method.__name__, None) is method
        if is_exported and not self._is_users(module):  # as `random.choice`, of a hidden generator
            return "library", module, method.__name__
        if isinstance(method, types.MethodType):
            return method.__func__, method.__self__
        return method

    def _is_wrapper(self, value: object) -> bool:
        """Whether a library wraps a function in it, as `staticmethod`, `cache` and numba do."""
        if isinstance(value, classmethod):
            return True
        if not callable(value) or isinstance(value, functools.partial):
            return False
        return not self._is_users(type(value).__module__) and hasattr(value, "__wrapped__")

    def _is_users(self, module: str | None) -> bool:
        package = _package_of(module)
        if package in _OURS or package in sys.builtin_module_names:
            return False
        return package in ("", "__main__", self._home) or not _is_library(package)


def _package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _is_library(package: str) -> bool:
    """Whether it belongs to Python itself, or pip has copied it into place."""
    if package in sys.modules:
        spec = getattr(sys.modules[package], "__spec__", None)
    else:
        spec = importlib.util.find_spec(package)
    if spec is None:
        return False
    if spec.origin == "frozen":
        return True
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or []), ""))
    return is_installed(place)


def _is_made_by_a_call(value: types.FunctionType | type) -> bool:
    """Whether a library's function or class may hold the user's settings, unlike one it exports."""
    if value.__module__ == "builtins":
        return False
    found: object = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is not value


def _is_unseeded(generator: np.random.Generator) -> bool:
    """Whether its seed is as long as the 128 bits that numpy draws when it is given none."""
    seed = getattr(generator.bit_generator.seed_seq, "entropy", None)
    return isinstance(seed, int) and seed.bit_length() > 64


def _members(namespace: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in namespace.items() if not _is_bookkeeping(name, value)}


def _is_bookkeeping(name: str, value: object) -> bool:
    """Whether Python or a library put this member in a class or a module, for its own use."""
    if name == "__pydantic_fields__":  # which holds the defaults
        return False
    is_special = name.startswith("__") and name.endswith("__")
    is_method = isinstance(value, types.FunctionType | staticmethod | classmethod)
    return (is_special and not is_method) or name in ("_abc_impl", "__annotate_func__")

"""Finds what a function takes from outside itself: variables and imports.

`inspect.getclosurevars` would miss those of a lambda, a comprehension or a class inside it.
"""

import dis
import importlib.util
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from types import CodeType, FunctionType
from typing import NamedTuple

_LOADS_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_LOADS_CLOSURE = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_LOADS_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


class Read(NamedTuple):
    """One use of an outer variable. In `options.rate`, the attributes are `["rate"]`."""

    name: str
    value: object
    attributes: list[str]


def closure(function: FunctionType) -> dict[str, object]:
    """The variables of enclosing functions that it uses, by name."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a variable that has no value yet
            found[name] = cell.cell_contents
    return found


def reads(function: FunctionType) -> Iterator[Read]:
    """Each use of a global, or of a variable of an enclosing function."""
    scopes = dict.fromkeys(_LOADS_GLOBAL, function.__globals__)
    scopes |= dict.fromkeys(_LOADS_CLOSURE, closure(function))
    steps = _steps(function.__code__)
    for index, step in enumerate(steps):
        if step.opname in scopes and step.argval in scopes[step.opname]:
            following = takewhile(lambda each: each.opname in _LOADS_ATTRIBUTE, steps[index + 1 :])
            attributes = [each.argval for each in following]
            yield Read(step.argval, scopes[step.opname][step.argval], attributes)


def imports(function: FunctionType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each module that it imports as it runs, with the names that it takes from that module."""
    steps, package = _steps(function.__code__), function.__globals__.get("__package__")
    for index, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            n_dots, members = steps[index - 2].argval, steps[index - 1].argval
            yield importlib.util.resolve_name("." * n_dots + step.argval, package), members or ()


def _steps(code: CodeType) -> list[dis.Instruction]:
    """The instructions of some code, and of the functions and classes that it defines."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            steps += _steps(constant)
    return steps

"""The planner's objectives by name: those that kernels compute, and users' own."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from curricula import checks
from econ_env.core import user_code
from econ_env.economics.brackets import Floats
from econ_env.economics.welfare import WELFARE_NAMES


class Allocation(NamedTuple):
    """What a welfare function is shown. Each array has shape (replicas, workers)."""

    income: Floats
    coin: Floats
    utility: Floats


WelfareFunction = Callable[[Allocation], Floats]

_REGISTERED: dict[str, WelfareFunction] = {}


def register_welfare(name: str) -> Callable[[WelfareFunction], WelfareFunction]:
    """A decorator that makes a function of an `Allocation` usable as `welfare=name`.

    Unlike the function itself, its name can stand in a config, and so reach `train` and `tune`.
    """
    if not (isinstance(name, str) and name):
        raise TypeError('give the objective a name, as in @register_welfare("mine")')

    def register(function: WelfareFunction) -> WelfareFunction:
        if name in WELFARE_NAMES or name in _REGISTERED:
            raise ValueError(f"the name {name!r} is taken by another welfare function")
        named: Any = functools.partial(user_code.call, f"welfare function {name!r}", function)
        named.__name__ = name
        _REGISTERED[name] = named
        return function

    return register


def check_welfare(welfare: Any) -> Any:
    names = [*WELFARE_NAMES, *_REGISTERED]
    if not (callable(welfare) or (isinstance(welfare, str) and welfare in names)):
        unknown = checks.unknown("welfare function", welfare, names)
        raise ValueError(user_code.with_plugin_hint(unknown))
    return welfare


def own_function(welfare: str | WelfareFunction) -> WelfareFunction | None:
    return _REGISTERED.get(welfare) if isinstance(welfare, str) else welfare


def call_welfare(function: WelfareFunction, allocation: Allocation) -> Floats:
    """Call a user's welfare function on a whole batch, and check what it returns."""
    name = f"welfare function {getattr(function, '__name__', function)!r}"
    shape = allocation.coin.shape
    hint = f"for arrays of shape {shape}: return one value per replica, by reducing over axis=1"
    return user_code.checked(name, function(allocation), shape[:1], hint)

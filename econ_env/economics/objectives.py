"""The planner's objectives by name: those that kernels compute, and users' own."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from curricula import checks
from econ_env.core import entry_points, user_code
from econ_env.economics.brackets import Floats
from econ_env.economics.welfare import WELFARE_NAMES


class Allocation(NamedTuple):
    """What a welfare function is shown. Each array has shape (replicas, workers).

    Attributes:
        income: What each worker earned before tax. In the world, it is the coin that it holds.
        coin: What each worker has after tax and rebate.
        utility: What that coin is worth to the worker, less the cost of its work.
    """

    income: Floats
    coin: Floats
    utility: Floats


WelfareFunction = Callable[[Allocation], Floats]

_REGISTERED: dict[str, WelfareFunction] = {}
_INHERITED: set[str] = set()  # those of the names that came from another process


def register_welfare(name: str) -> Callable[[WelfareFunction], WelfareFunction]:
    """Give an objective a name, so that it can be used as `welfare=name`.

    Unlike the function itself, its name can stand in a config, and so reach `train` and `tune`.

    Args:
        name: A name that no other objective has.

    Returns:
        A decorator for a function from an `Allocation` to one value for each replica.
    """
    if not (isinstance(name, str) and name):
        raise TypeError('give the objective a name, as in @register_welfare("mine")')

    def register(function: WelfareFunction) -> WelfareFunction:
        if name in WELFARE_NAMES or name in _REGISTERED.keys() - _INHERITED:
            raise ValueError(f"the name {name!r} is taken by another welfare function")
        named: Any = functools.partial(user_code.call, f"welfare function {name!r}", function)
        named.__name__ = name
        _REGISTERED[name] = named
        _INHERITED.discard(name)
        return function

    return register


def inherit_welfare(name: str, function: WelfareFunction) -> None:
    """Take over another process's welfare function, unless this one registers that name itself."""
    if name not in _REGISTERED:
        _REGISTERED[name] = function
        _INHERITED.add(name)


def registered_welfare() -> dict[str, WelfareFunction]:
    """The users' own welfare functions, by name."""
    return dict(_REGISTERED)


def check_welfare(welfare: Any) -> Any:
    if isinstance(welfare, str) and welfare not in (*WELFARE_NAMES, *_REGISTERED):
        entry_points.retry_failed()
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

"""Checks on users' arguments, whose errors name the argument and the fix."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    result = float(value)
    if not math.isfinite(result):
        raise ValueError(f"{name} must be finite, got {value}")
    if result < low:
        raise ValueError(f"{name} must be at least {low:,.12g}, got {value}")
    if result > high:
        raise ValueError(f"{name} must be at most {high:,.12g}, got {value}")
    return result


def integer(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """Return `value` as an int from `low` to `high`. A whole float, such as 1e6, counts."""
    if not number(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value}")
    return int(value)  # type: ignore[call-overload]


def returned(value: object, who: str, when: str, high: float = math.inf) -> float:
    """Return what a user's function gave as a float from 0 to `high`, or say `who` gave what."""
    if getattr(value, "shape", None) == ():  # numpy's scalars, and its arrays with no axis
        value = value.item()  # type: ignore[attr-defined]
    try:
        return number(who, value, 0, high)
    except (TypeError, ValueError):
        needed = "a number of 0 or more" if high == math.inf else f"a number from 0 to {high:g}"
        raise ValueError(f"{who} returned {value!r:.80} {when}, and must return {needed}") from None


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`, with the nearest one that is."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    if nearest:
        return f"unknown {what} {name!r}; did you mean {by_lower[nearest[0]]!r}?"
    return f"unknown {what} {name!r}; choose from: {', '.join(by_lower.values())}"


def one_of(what: str, name: object, choices: Collection[str]) -> str:
    """Return `name` if it is among `choices`."""
    if not isinstance(name, str) or name not in choices:
        raise ValueError(unknown(what, name, choices))
    return name

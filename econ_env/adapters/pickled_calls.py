"""Takes a user's economies and objectives along when an id is pickled for another process.

That process may never have imported the user's code, as in a `SubprocVecEnv`. Only pickles carry
this, and they run code in any case: a config, a run folder and a spec's JSON hold just the name.
"""

import contextlib
import pickle
from collections.abc import Callable, Iterable
from typing import Any

import cloudpickle

Call = tuple[Callable[..., Any], tuple[Any, ...]]  # a function, and its arguments


def pack(calls: Iterable[Call]) -> list[bytes]:
    """Each on its own, and without any that cannot be pickled, since it may not be needed."""
    packed = []
    for call in calls:
        with contextlib.suppress(Exception):
            packed.append(cloudpickle.dumps(call))
    return packed


def unpack(packed: Iterable[bytes]) -> None:
    """Make the calls. After one that fails, a name that is needed is refused as unknown."""
    for data in packed:
        with contextlib.suppress(Exception):  # such as that the name is registered by now
            function, arguments = pickle.loads(data)
            function(*arguments)

"""Takes a user's economies and objectives along to another process, as calls that register them.

That process may never have imported the user's code, as in a `SubprocVecEnv`. Only pickles carry
this, and they run code in any case: a config, a run folder and a spec's JSON hold just the name.
"""

import pickle
from collections.abc import Callable, Iterable

import cloudpickle

Call = tuple[Callable[..., object], tuple[object, ...]]  # a function, and its arguments

failures: set[str] = set()
"""Why some calls did not arrive in this process, which may be why a name is unknown here."""


def pack(calls: Iterable[Call]) -> list[bytes]:
    """Pickle each call on its own. One that cannot be is only noted, as it may not be needed."""
    packed = []
    for call in calls:
        try:
            packed.append(cloudpickle.dumps(call))
        except Exception as error:
            packed.append(pickle.dumps((_note_failure, (_describe(error),))))
    return packed


def unpack(packed: Iterable[bytes]) -> None:
    """Make the calls. One that fails is only noted, since it may not be needed."""
    for data in packed:
        try:
            function, arguments = pickle.loads(data)
            function(*arguments)
        except Exception as error:
            _note_failure(_describe(error))


def _note_failure(cause: str) -> None:
    failures.add(cause)


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"

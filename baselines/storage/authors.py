"""Results belong to the function that made them, which is called their author here."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from baselines.storage.function_digest import function_digest

# A function may change what it reads, as when it appends to a log, and is still the same function.
_FIRST_DIGESTS: dict[str, str] = {}  # by the digest that it was left with


class Author(NamedTuple):
    """The function that is about to train."""

    digest: str
    resume: bool  # the user vouches that results under another digest are this function's too
    doubt: str | None = None  # why it has no true digest, but one that matches nothing

    def check(self, stored: Iterable[str | None], what: str, remedy: str) -> None:
        """Refuse to add to `what`, if any of the digests `stored` with it is another's."""
        if self.resume or set(stored) <= {self.digest}:
            return
        cause = "another function, or this one before its code or a value that it reads changed"
        if self.doubt:
            cause = f"a function that cannot be compared with this one ({self.doubt})"
        raise ValueError(
            f"{what} came from {cause}. For a new algorithm, {remedy}. If it is the same "
            "algorithm, pass resume=True"
        )


@contextmanager
def as_author(function: Callable[..., object], resume: bool) -> Iterator[Author]:
    """The function as an author, for a block in which it trains."""
    if not isinstance(resume, bool):
        raise TypeError(f"resume must be True or False, got {resume!r:.80}")
    digest, doubt = _digest_or_doubt(function)
    author = Author(_FIRST_DIGESTS.get(digest, digest), resume, doubt)
    try:
        yield author
    finally:
        _FIRST_DIGESTS[_digest_or_doubt(function)[0]] = author.digest


def _digest_or_doubt(function: Callable[..., object]) -> tuple[str, str | None]:
    try:
        return function_digest(function), None
    except Exception as error:  # pickling runs the user's code, which may raise anything
        return f"unknown-{uuid.uuid4().hex}", f"{type(error).__name__}: {error!s:.200}"

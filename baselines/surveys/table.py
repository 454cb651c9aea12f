"""What every format of file comes down to: a table, whose columns are read on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

N_SHOWN = 5  # of the rows or values that a message is about


class Column(NamedTuple):
    name: str
    cells: pd.Series  # text or numbers, under the numbers of their rows
    value_labels: Mapping[float, str] = {}


class Contents(NamedTuple):
    columns: list[Column]
    odd_names: Mapping[int, str] = {}  # of the rows that have none, or one such as "Total"


class Header(NamedTuple):
    names: list[str]
    n_found: int  # of the names that were asked for
    has_amounts: bool = True  # below it, which a title or a codebook has not
    n_above: int = 0  # rows

    @property
    def fit(self) -> tuple[int, bool]:
        return self.n_found, self.has_amounts


class SurveyTable(NamedTuple):
    name: str  # of its file or its sheet
    header: Header
    read: Callable[[Sequence[int]], Contents]  # the columns at these places


@contextmanager
def reading(
    name: str, kind: str, fix: str = "download it again, or save it as CSV"
) -> Iterator[None]:
    """Libraries raise all sorts of errors on a damaged file. This turns them into one."""
    try:
        yield
    except (MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        raise ValueError(f"cannot read {name} as {kind} ({error!s:.200}): {fix}") from None


def some(items: Sequence[str], between: str = ", ") -> str:
    more = f"{between}and {len(items) - N_SHOWN:,} more" if len(items) > N_SHOWN else ""
    return between.join(items[:N_SHOWN]) + more


def legible(text: str, length: int = 40) -> str:
    """Text from a file, quoted for a message."""
    return f"{text.strip()!r:.{length}}"

"""Finds a table's header below its title, and a column in the header."""

from collections.abc import Sequence
from functools import cache

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.table import Header, legible

N_TOP_ROWS = 200  # searched for the header: a title of 100, and enough below it to tell
_ENCODINGS = ("utf-8", "cp1252", "cp1250", "mac-roman", "gbk")


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Of the rows that hold the names, the one most like a header: a title may hold them too."""
    filled = {i: row for i, row in enumerate(rows) if "".join(row).strip()}
    headers: dict[tuple[str, ...], Header] = {}
    for i, row in filled.items():
        names = [name.strip() for name in row]
        found = [at[0] for name in wanted if (at := places(name, names))]
        below = [cells for j, cells in filled.items() if j > i]
        has_amounts = any(_starts_with_amount(below, at) for at in found or range(len(row)))
        headers.setdefault(tuple(names), Header(names, len(found), has_amounts, i))
    return max(headers.values(), key=likeness, default=Header([], 0, has_amounts=False))


def likeness(header: Header) -> tuple[int, bool, int]:
    return *header.fit, sum(name[:1].isalpha() for name in header.names)


def places(name: str, names: Sequence[str]) -> list[int]:
    """Where a name is, whatever its case and spaces."""
    spellings = _spellings(name)
    return [i for i, found in enumerate(names) if _key(found) in spellings]


def place(name: str, names: Sequence[str], source: str) -> int:
    """The one column of this name, or an error that lists the columns."""
    alike = places(name, names)
    exact = [i for i in alike if names[i] == name]
    if len(exact) == 1 or len(alike) == 1:
        return (exact or alike)[0]
    listed = ", ".join(legible(found) for found in names[:50] if found)
    more = f", and {len(names) - 50:,} more" if len(names) > 50 else ""
    problem = f"{len(alike)} columns" if alike else "no column"
    raise ValueError(f"{source} has {problem} named {name!r}. Its columns are {listed}{more}")


def _starts_with_amount(rows: Sequence[Sequence[str]], at: int) -> bool:
    cells = (row[at] for row in rows if at < len(row) and not is_missing(row[at]))
    return is_amount(next(cells, ""))


@cache
def _spellings(name: str) -> set[str]:
    """A file keeps the bytes of its names, so this is the name as each encoding writes it."""
    cases = (name, name.lower(), name.upper(), name.title(), name.capitalize())
    written = (case.encode(code, "backslashreplace") for case in cases for code in _ENCODINGS)
    return {_key(each.decode(errors="surrogateescape")) for each in written}


def _key(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())

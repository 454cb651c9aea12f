"""Finds a table's header below its title, and a column in the header."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, zip_longest

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.table import Header, legible

N_TOP_ROWS = 200  # searched for the header: a title of 100, and enough below it to tell
_ENCODINGS = ("utf-8", "cp1252", "cp1250", "mac-roman", "gbk")


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Of the rows that hold the names, the one most like a header: a title may hold them too."""
    filled = {i: row for i, row in enumerate(rows) if "".join(row).strip()}
    headers: dict[tuple[str, ...], Header] = {}
    above = Header([], 0)
    for i, row in filled.items():
        names = [name.strip() for name in row]
        if above.n_above == i - 1 and (joined := _joined(above, names, wanted)):
            headers.pop(tuple(above.names), None)
            names = joined
        found = [at[0] for name in wanted if (at := places(name, names))]
        below = [cells for j, cells in filled.items() if j > i]
        has_amounts = any(_starts_with_amount(below, at) for at in found or range(len(row)))
        above = Header(names, len(found), has_amounts, i)
        headers.setdefault(tuple(names), above)
    return max(headers.values(), key=likeness, default=Header([], 0, has_amounts=False))


def _joined(above: Header, row: list[str], wanted: Sequence[str]) -> list[str] | None:
    """The names of a header that goes on in this row, or None if this row is anything else.

    A merged cell keeps its text in its first row and column, and is empty elsewhere. A name that
    several groups share gets its group's name in front.
    """
    if sum(map(bool, above.names)) < 2 or any(map(is_amount, above.names)):  # a title, or data
        return None
    pairs = list(zip_longest(above.names, row, fillvalue=""))
    groups, counts = accumulate((top for top, _ in pairs), lambda a, b: b or a), Counter(row)
    names = [
        f"{group} {low}".strip() if low and counts[low] > 1 else low or top
        for (top, low), group in zip(pairs, groups, strict=True)
    ]
    n_found, n_alone = (sum(bool(places(name, each)) for name in wanted) for each in (names, row))
    if n_found > max(above.n_found, n_alone):
        return names
    has_gaps = any(low and not top for top, low in pairs) or not next(b for a, b in pairs if a)
    is_more = above.n_found == n_found > n_alone and has_gaps
    return names if is_more and not any(map(is_amount, row)) else None


def likeness(header: Header) -> tuple[int, bool, int]:
    return *header.fit, sum(name[:1].isalpha() for name in header.names)


def places(name: str, names: Sequence[str]) -> list[int]:
    """Where a name is, whatever its case and spaces."""
    spelled = spellings(name)
    return [i for i, found in enumerate(names) if key(found) in spelled]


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
def spellings(name: str) -> set[str]:
    """A file keeps the bytes of its text, so this is the name's key in each encoding."""
    name = unicodedata.normalize("NFC", name)
    cases = [name, name.lower(), name.upper(), name.title(), name.capitalize()]
    cases += [case.replace("'", "\u2019") for case in cases] + [name.replace("\u2019", "'")]
    written = (case.encode(code, "backslashreplace") for case in cases for code in _ENCODINGS)
    return {key(each.decode(errors="surrogateescape")) for each in written}


def key(name: str) -> str:
    """What is left of a name without its case and spaces."""
    return "".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())

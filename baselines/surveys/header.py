"""Finds a table's header below its title, and a column in the header."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.encoding import garbling_hint
from baselines.surveys.table import Header, legible

N_TOP_ROWS = 200  # searched for the header: a title of 100, and enough below it to tell


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """Of the rows that hold the names, the one most like a header: a title may hold them too."""
    filled = {i: row for i, row in enumerate(rows) if "".join(row).strip()}
    headers: dict[tuple[str, ...], Header] = {}
    above = Header([], 0)
    for i, row in filled.items():
        names = [name.strip() for name in row]
        below = [cells for j, cells in filled.items() if j > i]
        if above.n_above == i - 1 and (joined := _joined(above, names, below, wanted)):
            headers.pop(tuple(above.names), None)
            names = joined
        found = [at[0] for name in wanted if (at := places(name, names))]
        has_amounts = any(_starts_with_amount(below, at) for at in found or range(len(row)))
        above = Header(names, len(found), has_amounts, i)
        headers.setdefault(tuple(names), above)
    return max(headers.values(), key=likeness, default=Header([], 0, has_amounts=False))


def _joined(
    above: Header, row: list[str], below: Sequence[Sequence[str]], wanted: Sequence[str]
) -> list[str] | None:
    """The names of a header that goes on in this row, or None if this row is anything else."""
    pairs = list(zip_longest(above.names, row, fillvalue=""))
    tops = [at for at, (top, _) in enumerate(pairs) if top]
    is_title = len(tops) == 1 and not any(row[: tops[0]])
    if not tops or is_title or any(map(is_amount, above.names)):
        return None
    names = _stacked(pairs, wanted)
    n_found, n_alone = (sum(bool(places(name, each)) for name in wanted) for each in (names, row))
    if n_found > max(above.n_found, n_alone):
        return names
    if not above.n_found == n_found > n_alone or any(map(is_amount, row)):
        return None
    is_no_person = not pairs[tops[0]][1] or any(
        low and (not top or _starts_with_amount(below, at)) for at, (top, low) in enumerate(pairs)
    )
    return names if is_no_person else None


def _stacked(pairs: Sequence[tuple[str, str]], wanted: Sequence[str]) -> list[str]:
    """Each column's lower name, or else its upper one: a merged cell is empty but for its corner.

    A name gets its group's in front if it is asked for so, or if several groups share it.
    """
    names, group, counts = [], "", Counter(low for _, low in pairs)
    for top, low in pairs:
        group = top or group
        full = f"{group} {low}".strip()
        is_needed = counts[low] > 1 or any(places(name, [full]) for name in wanted)
        names.append(full if low and is_needed else low or top)
    return names


def likeness(header: Header) -> tuple[int, bool, int]:
    return *header.fit, sum(name[:1].isalpha() for name in header.names)


def places(name: str, names: Sequence[str]) -> list[int]:
    """Where a name is, whatever its case and spaces."""
    wanted = key(name)
    return [i for i, found in enumerate(names) if key(found) == wanted]


def place(name: str, names: Sequence[str], source: str) -> int:
    """The one column of this name, or an error that lists the columns."""
    alike = places(name, names)
    exact = [i for i in alike if names[i] == name]
    if len(exact) == 1 or len(alike) == 1:
        return (exact or alike)[0]
    listed = ", ".join(legible(found) for found in names[:50] if found)
    more = f", and {len(names) - 50:,} more" if len(names) > 50 else ""
    problem = f"{len(alike)} columns" if alike else "no column"
    hint = "" if alike else garbling_hint(names)
    raise ValueError(f"{source} has {problem} named {name!r}. Its columns are {listed}{more}{hint}")


def _starts_with_amount(rows: Sequence[Sequence[str]], at: int) -> bool:
    cells = (row[at] for row in rows if at < len(row) and not is_missing(row[at]))
    return is_amount(next(cells, ""))


def key(name: str) -> str:
    """What is left of a name without its case, its spaces and the curl of its apostrophes."""
    plain = unicodedata.normalize("NFC", name).casefold().replace("\u2019", "'")
    return "".join(plain.replace("_", " ").split())

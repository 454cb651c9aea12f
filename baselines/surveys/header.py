"""Finds a table's header below its title, and a column in the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from baselines.surveys.amounts import is_amount, is_missing
from baselines.surveys.encoding import garbling_hint
from baselines.surveys.table import Header, legible

N_TOP_ROWS = 200  # searched for the header: a title of 100, and enough below it to tell
_MAX_ROWS = 6  # of a header
_N_LISTED, _NAME_LENGTH = 50, 200
_YEAR = re.compile(r"(19|20)\d\d")

_Rows = Sequence[Sequence[str]]


def find_header(rows: _Rows, wanted: Sequence[str]) -> Header:
    """Of the rows that hold the names, the one most like a header: a title may hold them too."""
    filled = {i: row for i, row in enumerate(rows) if "".join(row).strip()}
    headers: list[Header] = []
    block: list[list[str]] = []  # the rows of the last header
    for i, row in filled.items():
        cells = [" ".join(cell.split()) for cell in row]
        below = [each for j, each in filled.items() if j > i]
        if i - 1 in filled and _goes_on(block, cells, below, wanted):
            block.append(cells)
            headers.pop()
        else:
            block = [cells]
        names = _names(block, wanted)
        found = [at[0] for name in wanted if (at := places(name, names) or places(name, cells))]
        has_amounts = any(_starts_with_amount(below, at) for at in found or range(len(row)))
        headers.append(Header(names, len(found), has_amounts, i))
    return max(headers, key=likeness, default=Header([], 0, has_amounts=False))


def _goes_on(block: _Rows, row: list[str], below: _Rows, wanted: Sequence[str]) -> bool:
    """Whether the header that these rows begin goes on in the next one."""
    if not 0 < len(block) < _MAX_ROWS or any(map(_is_value, block[-1])):
        return False
    above = _names(block, wanted)
    tops = [at for at, top in enumerate(above) if top]
    is_title = len(tops) == 1 and not any(row[: tops[0]])
    if is_title or all(len(places(name, row)) == 1 for name in wanted):
        return False
    n_above = count_found(wanted, above)
    n_joined = count_found(wanted, _names([*block, row], wanted))
    if n_joined > max(n_above, count_found(wanted, row)):
        return True
    is_value = is_amount if n_above == len(wanted) else _is_value
    if n_joined < n_above or any(map(is_value, row)):
        return False
    pairs = list(zip_longest(above, row, fillvalue=""))
    starts_blank = not pairs[tops[0]][1]
    return starts_blank or any(
        low and (not top or _starts_with_amount(below, at)) for at, (top, low) in enumerate(pairs)
    )


def _is_value(cell: str) -> bool:
    """Whether a cell holds an amount that is no year, and so cannot be a name."""
    return is_amount(cell) and not _YEAR.fullmatch(cell)


def _names(block: _Rows, wanted: Sequence[str]) -> list[str]:
    """Each column's name as it is asked for, or else the shortest that no other column has."""
    if len(block) == 1:
        return list(block[0])
    spellings = [[" ".join(path[k:]) for k in range(len(path))][::-1] for path in _paths(block)]
    counts = Counter(key(name) for each in spellings for name in each)
    names = []
    for each in spellings:
        own = [name for name in each if counts[key(name)] == 1]
        asked = [name for name in own if places(name, wanted)]
        names.append([*asked, *own, *each, ""][0])
    return names


def _paths(block: _Rows) -> Iterator[list[str]]:
    """Each column's groups, and then its name. A group is written only above its first column."""
    path: list[str] = []
    for cells in zip_longest(*block, fillvalue=""):
        levels = [level for level, cell in enumerate(cells) if cell]
        if levels:
            path = [*(path or cells)[: levels[0]], *cells[levels[0] :]]
        yield [part for part in path if part and levels]


def count_found(wanted: Sequence[str], names: Sequence[str]) -> int:
    return sum(bool(places(name, names)) for name in wanted)


def likeness(header: Header) -> tuple[int, bool, int]:
    return *header.fit, sum(name[:1].isalpha() for name in header.names)


def places(name: str, names: Sequence[str]) -> list[int]:
    """Where a name is, whatever its case and spaces."""
    wanted = key(name)
    return [i for i, found in enumerate(names) if found and key(found) == wanted]


def place(name: str, names: Sequence[str], source: str) -> int:
    """The one column of this name, or an error that lists the columns."""
    alike = places(name, names)
    exact = [i for i in alike if names[i] == name]
    if len(exact) == 1 or len(alike) == 1:
        return (exact or alike)[0]
    likeliest_first = sorted(filter(None, names), key=lambda found: key(name) not in key(found))
    listed = ", ".join(legible(found, _NAME_LENGTH) for found in likeliest_first[:_N_LISTED])
    more = f", and {len(names) - _N_LISTED:,} more" if len(names) > _N_LISTED else ""
    problem = f"{len(alike)} columns" if alike else "no column"
    hint = "" if alike else garbling_hint(names)
    raise ValueError(f"{source} has {problem} named {name!r}. Its columns are {listed}{more}{hint}")


def _starts_with_amount(rows: _Rows, at: int) -> bool:
    cells = (row[at] for row in rows if at < len(row) and not is_missing(row[at]))
    return is_amount(next(cells, ""))


def key(name: str) -> str:
    """What is left of a name without its case, its spaces and the curl of its apostrophes."""
    plain = unicodedata.normalize("NFC", name).casefold().replace("\u2019", "'")
    return "".join(plain.replace("_", " ").split())

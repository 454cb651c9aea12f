"""Maps: the built-in ones, a generator, and the reader of users' own.

A layout is a tuple of rows: `W` a wood source, `S` a stone source, `@` water, `.` land.
"""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from curricula import checks

Layout = tuple[str, ...]

LAND, WATER, WOOD, STONE = ".@WS"
MAX_SIDE = 200
_MAX_FILE_BYTES = 1 << 20
_SEPARATORS = {";": "semicolons", ",": "commas", "\t": "tabs", " ": "spaces"}

_OPEN_QUADRANT = (
    "..WW.W..SS..@....WW.W....",
    ".W.WW...S...@.....WWW....",
    "W.W.........@......W..W..",
    "WW..........@.........W..",
    "..W......................",
    ".........................",
    "S........................",
    "SS.......................",
    ".SS.........@............",
    "............@............",
    "............@............",
    "............@............",
    "@@@@....@@@@@@@@@....@@@@",
    "............@............",
    "............@............",
    "............@............",
    "............@............",
    ".........................",
    ".S.......................",
    "SS.......................",
    "S.S......................",
    ".S..........@............",
    "....S.......@............",
    "...SS.S.....@............",
    "....SS......@............",
)
BUILT_IN = {
    "open_quadrant": _OPEN_QUADRANT,
    "open_field": tuple(row.replace(WATER, LAND) for row in _OPEN_QUADRANT),
}


def generate_layout(
    size: int, n_sources: int | None = None, *, water: bool = True, seed: int = 0
) -> list[str]:
    """Draw a square map in the manner of the open quadrant.

    Sources lie in clumps: wood in the top half, and stone in the left half.

    Args:
        size: The cells along each side, from 8 to 200.
        n_sources: The sources of wood, and as many of stone. None gives the open quadrant's
            density.
        water: Whether water with gaps cuts the map in four.
        seed: Decides where the sources lie.

    Returns:
        The map's rows, for the keyword `layout`.
    """
    size = checks.integer("size", size, 8, MAX_SIDE)
    wanted = round(20 * (size / 25) ** 2) if n_sources is None else n_sources
    count = checks.integer("n_sources", wanted, 0, size * size // 8)
    rng = np.random.default_rng(checks.integer("seed", seed))
    grid, half = np.full((size, size), LAND), size // 2
    if water:
        from_edge = np.minimum(np.arange(size), np.arange(size)[::-1])
        wall = (from_edge < half // 3) | (from_edge >= 2 * half // 3)
        grid[half, wall] = grid[wall, half] = WATER
    for symbol, region in ((WOOD, grid[:half]), (STONE, grid[:, :half])):
        free = np.argwhere(region == LAND)
        centres = rng.choice(free, max(1, count // 7), replace=False)
        distance = np.min([np.hypot(*(free - centre).T) for centre in centres], axis=0)
        chosen = free[np.argsort(distance + rng.uniform(0, 3, len(free)))[:count]]
        region[tuple(chosen.T)] = symbol
    return ["".join(row) for row in grid]


def read_layout(source: Any) -> Layout:
    """The checked rows of a built-in name, a file, a list of rows or the text of a map."""
    if isinstance(source, str) and source in BUILT_IN:
        return BUILT_IN[source]
    if isinstance(source, str) and re.search("[\n;]", source) and not os.path.isfile(source):  # noqa: PTH113
        is_indented = source.startswith("\n ") and LAND in source  # as in triple quotes
        return _parse(_split(textwrap.dedent(source) if is_indented else source))
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if isinstance(source, Sequence | np.ndarray) and all(isinstance(row, str) for row in source):
        return _parse([row.rstrip("\r\n;") for row in source])
    raise ValueError(f"must be a name, a file or a list of rows, got {source!r:.80}")


def _read_file(path: Path) -> Layout:
    try:
        if not path.is_file():
            raise ValueError(f"no such file, and an {checks.unknown('name', str(path), BUILT_IN)}")
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError(f"too large for a map of at most {MAX_SIDE} x {MAX_SIDE} cells")
        return _parse(_split(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _split(text: str) -> list[str]:
    lines = [line.removesuffix(";") for line in text.splitlines() if line]
    if (
        sum(bool(line.strip()) for line in lines) > 1
    ):  # in a single line, semicolons can only end rows
        _refuse_separators(lines)
    return re.split(r";?\r?\n|;", text)


def _refuse_separators(rows: list[str]) -> None:
    for separator, name in _SEPARATORS.items():
        if _is_spaced(rows) if separator == " " else _is_delimited(rows, separator):
            raise ValueError(
                f"the map has {name} between its cells: remove them, so that each character is "
                f"one cell, and write land as {LAND!r}, as in 'W..@S'"
            )


def _is_delimited(rows: list[str], separator: str) -> bool:
    """Whether some row has several fields, and most rows' fields are single symbols."""
    table = [row.strip().removesuffix(separator).split(separator) for row in rows]
    n_plain = sum(all(len(field.strip(" \"'")) <= 1 for field in fields) for fields in table)
    return 2 * n_plain > len(table) and any(len(fields) > 1 for fields in table)


def _is_spaced(rows: list[str]) -> bool:
    """Whether land is written as dots, and yet columns of spaces keep all symbols apart."""
    width = max(map(len, rows), default=0)
    shapes = {re.sub(r"\S", "x", row.rstrip()) for row in rows if row.strip() or len(row) == width}
    if len(shapes) != 1 or not any(LAND in row for row in rows):
        return False
    return re.fullmatch(" *x( +x)+", shapes.pop()) is not None


def _is_ragged(rows: list[str]) -> bool:
    return len({len(row) for row in rows if row.strip()}) > 1


def _parse(rows: list[str]) -> Layout:
    rows = [row.removeprefix("\ufeff") for row in rows]
    _refuse_separators(rows)
    if _is_ragged(rows) and not _is_ragged([row.rstrip() for row in rows]):
        rows = [row.rstrip() for row in rows]  # stray spaces, not land
    widths = Counter(len(row) for row in rows if row.strip()) or Counter(map(len, rows))
    width = max(widths, key=widths.__getitem__, default=0)
    if not width:
        raise ValueError("the map is empty")
    filled = [r for r, row in enumerate(rows) if row.strip() or len(row) == width]
    rows = rows[filled[0] : filled[-1] + 1]  # a full row of spaces is land
    if max(len(rows), width) > MAX_SIDE:
        raise ValueError(f"the map is {len(rows)} x {width}; the limit is {MAX_SIDE} x {MAX_SIDE}")
    for r, row in enumerate(rows):
        if stray := re.search("[^WwSs@. ]", row):
            raise ValueError(
                f"unknown symbol {stray[0]!r} at row {r}, column {stray.start()} (counting from "
                "0): use W for wood, S for stone, @ for water, and . or a space for land"
            )
        if len(row) != width:
            raise ValueError(
                f"row {r} ends at column {len(row)} (counting from 0), but other rows have "
                f"{width} cells: make all rows the same length"
            )
    return tuple(row.upper().replace(" ", LAND) for row in rows)

"""Puts a report on disk, and replaces only what an earlier report wrote and nobody has changed.

A page ends with its own digest, and its folder of figures lists theirs.
"""

import contextlib
import hashlib
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from baselines.storage.files import new_name, write_bytes, write_text

MARK = "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""  # in every page
_LIST, _MOST_LISTED = ".digests", 5000
_SEAL, _UNSURE = b"<!-- econ-env ", "?"
_ENDINGS = (".pdf", ".csv", ".tex", ".png")


def figures_beside(page: Path) -> Path:
    return page.with_name("figures" if page.name == "report.html" else f"{page.stem}-figures")


def save_report(page: Path, html: bytes, folder: Path, figures: Mapping[str, bytes]) -> Path:
    """Write the page, and the figures into `folder` by name. Returns where the page is."""
    listing, earlier = folder / _LIST, page.with_name(f"{page.stem}-earlier")
    listed = listing.read_text(errors="replace").split() if listing.is_file() else []
    old_page = page.read_bytes() if page.is_file() else b""
    # An unsealed page cannot vouch for itself or its figures, so they are moved and not replaced.
    is_unsealed = MARK.encode() in old_page[:1000] and _SEAL not in old_page
    found = [f for f in folder.glob("*") if f.suffix in _ENDINGS] if is_unsealed else []
    added = [_UNSURE + _digest(file.read_bytes()) for file in found if file.is_file()]
    if added := added + [_digest(data) for data in figures.values()]:
        listed = list(dict.fromkeys([*added, *listed]))[:_MOST_LISTED]
        write_text(listing, "\n".join(listed) + "\n")  # first, so that a kill disowns no file
    if is_unsealed:
        _move(page, earlier)
    for name, data in figures.items():
        if (file := folder / name).is_file():
            digest = _digest(file.read_bytes())
            if digest not in listed and _UNSURE + digest in listed:
                _move(file, earlier)
        save_sparing(file, data, lambda old: _digest(old) in listed)
    return save_sparing(page, _sealed(html), _is_sealed)


def save_sparing(path: Path, data: bytes, is_ours: Callable[[bytes], bool]) -> Path:
    """Write to `path`, or beside it if that is someone else's file or is locked. Returns where."""
    target, why = path, "holds something of yours"
    while target.exists() and not (target.is_file() and is_ours(target.read_bytes())):
        target = new_name(target)
    try:
        write_bytes(target, data)
    except PermissionError:
        if not target.exists():
            raise
        target, why = save_sparing(new_name(target), data, is_ours), "is open in another program"
    if target != path:
        warnings.warn(f"{path} {why}, so it stays: the new one is {target.name}", stacklevel=2)
    return target


def _move(file: Path, folder: Path) -> None:
    target = folder / file.name
    while target.exists():
        target = new_name(target)
    folder.mkdir(exist_ok=True)
    with contextlib.suppress(PermissionError):  # it is open, and then is spared where it lies
        file.rename(target)


def _sealed(html: bytes) -> bytes:
    return html + _SEAL + _digest(html).encode() + b" -->\n"


def _is_sealed(page: bytes) -> bool:
    return _digest(page) == _digest(_sealed(page.rpartition(_SEAL)[0]))


def _digest(data: bytes) -> str:
    """Line endings do not count, since git may change them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:20]

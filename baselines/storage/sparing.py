"""Writes files that people may edit, and never loses an edit.

A folder's `.digests` lists what we wrote there. Any other content is the user's.
"""

import hashlib
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from baselines.storage.files import new_name, write_bytes, write_text

LISTING = ".digests"
_MOST_LISTED = 5000
_UNSURE = "?"
_TEXT_ENDINGS = (".csv", ".json", ".yaml")


class Listing:
    """The digests of the files that we wrote in a folder."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / LISTING
        self.exists = self._file.is_file()
        self._digests = self._file.read_text(errors="replace").split() if self.exists else []

    def is_ours(self, data: bytes) -> bool:
        return digest(data) in self._digests

    def is_unsure(self, data: bytes) -> bool:
        """Whether it is older than the listing, so that nobody knows if it was edited."""
        return _UNSURE + digest(data) in self._digests and not self.is_ours(data)

    def add(self, contents: Iterable[bytes], older: Iterable[Path] = ()) -> None:
        """List what is about to be written, so that a kill disowns no file, and `older` files."""
        added = [digest(data) for data in contents]
        added += [_UNSURE + digest(file.read_bytes()) for file in older if file.is_file()]
        if set(added) <= set(self._digests):
            return
        if len(self._digests) > _MOST_LISTED:
            self._forget_replaced()
        self._digests = list(dict.fromkeys([*added, *self._digests]))
        write_text(self._file, "\n".join(self._digests) + "\n")

    def _forget_replaced(self) -> None:
        files = [file for file in self._file.parent.glob("[!.]*") if file.is_file()]
        present = {digest(file.read_bytes()) for file in files}
        self._digests = [each for each in self._digests if each.removeprefix(_UNSURE) in present]


def write_result(path: Path, text: str) -> Path:
    """Write a file in a folder of ours, or beside it if it was edited. Returns where it is."""
    data = text.encode()
    listing = _listing_with(path.parent, data)
    if path.is_file() and listing.is_unsure(path.read_bytes()):
        warnings.warn(
            f"{path} is from an earlier release, and is rewritten. In case you have edited it, it "
            f"is kept as {back_up(path).name}",
            stacklevel=2,
        )
        listing.add([path.read_bytes()])  # now that there is a copy, it may be replaced
    written = save_sparing(path, data, listing.is_ours)
    for spare in _with_spares(written)[1:]:
        if listing.is_ours(spare.read_bytes()):
            with suppress(PermissionError):  # it is open in another program
                spare.unlink()
    return written


def latest_result(path: Path) -> Path:
    """Where `write_result` last put the file."""
    listing = Listing(path.parent)
    for file in reversed(_with_spares(path)):
        if not listing.exists or listing.is_ours(file.read_bytes()):
            return file
    return path


def write_in_place(path: Path, text: str) -> None:
    """Write a file that must have its own name. If it was edited, a copy is kept."""
    data = text.encode()
    listing = _listing_with(path.parent, data)
    if path.is_file() and not listing.is_ours(path.read_bytes()):
        backup = back_up(path)
        if not listing.is_unsure(path.read_bytes()):
            warnings.warn(f"{path} is rewritten: your copy is kept as {backup.name}", stacklevel=2)
    write_bytes(path, data)


def save_sparing(path: Path, data: bytes, is_ours: Callable[[bytes], bool]) -> Path:
    """Write to `path`, or beside it if that is someone else's file or is locked. Returns where.

    On Windows a spreadsheet locks the file that it shows, which must not end a run.
    """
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


def digest(data: bytes) -> str:
    """A short digest of a file. Line endings do not count, since git may change them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:20]


def back_up(file: Path) -> Path:
    """Copy a file to a free name that ends in .bak, and return that."""
    backup, number = Path(f"{file}.bak"), 0
    while backup.exists():
        number += 1
        backup = Path(f"{file}.{number}.bak")
    write_bytes(backup, file.read_bytes())
    return backup


def _listing_with(folder: Path, data: bytes) -> Listing:
    """The folder's listing, with `data` in it. A new one notes the files that are there already."""
    listing = Listing(folder)
    found = [] if listing.exists else folder.glob("*")
    listing.add([data], older=[file for file in found if file.suffix in _TEXT_ENDINGS])
    return listing


def _with_spares(path: Path) -> list[Path]:
    """The files at `path` and at the spare names that follow it."""
    found = [path]
    while new_name(found[-1]).exists():
        found.append(new_name(found[-1]))
    return [file for file in found if file.is_file()]

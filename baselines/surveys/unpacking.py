"""Unpacks a compressed file or a zip, up to a limit. A file's first bytes tell its kind."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from baselines.surveys.table import reading

MAX_BYTES = 500_000_000  # once unpacked
_BLOCK = 1 << 20
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_COMPRESSIONS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_TABLE_SUFFIXES = {
    *("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".dta"),
    *(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".gz", ".bz2", ".xz"),
}


class File(NamedTuple):
    name: str  # as the user knows it
    path: Path
    encoding: str | None = None  # of its text, if the user has named it

    @property
    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(16)

    @property
    def is_workbook(self) -> bool:
        names = {member.filename for member in _members(self)}
        return self.start.startswith(_OLD_WORKBOOK) or bool(names & _WORKBOOK_PARTS)


def unpack(path: Path, folder: Path, chosen: str | None = None) -> Iterator[File]:
    """The file itself, or those in it that may be tables. They are written into `folder`."""
    is_repeatable = path.is_file()  # a pipe can be read only once
    file = File(str(path), path) if is_repeatable else _copy(str(path), path.open("rb"), folder)
    file = _decompressed(file, folder)
    if file.is_workbook or not (members := _members(file)):
        yield _within_limit(file)
        return
    members = list(filter(_may_be_table, members))
    members = [member for member in members if is_named(member.filename, chosen)] or members
    _check_size(file.name, sum(member.file_size for member in members))
    with ZipFile(file.path) as archive:
        for member in members:
            with reading(file.name, "a zip"):
                stream = archive.open(member.filename)
            yield _within_limit(_decompressed(_copy(member.filename, stream, folder), folder))


def is_named(name: str, chosen: str | None) -> bool:
    """Whether `chosen` is the name, or the end of its path."""
    return chosen is not None and f"/{name.strip()}".lower().endswith(f"/{chosen.strip()}".lower())


def _members(file: File) -> list[ZipInfo]:
    if not file.start.startswith(_ZIP):
        return []
    with reading(file.name, "a zip or a workbook"), ZipFile(file.path) as archive:
        return archive.infolist()


def _may_be_table(member: ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    is_litter = "__MACOSX" in path.parts or path.name.startswith((".", "~$"))
    return not (is_litter or member.is_dir()) and path.suffix.lower() in _TABLE_SUFFIXES


def _decompressed(file: File, folder: Path) -> File:
    for start, opener in _COMPRESSIONS.items():
        if file.start.startswith(start):
            return _copy(file.name, opener(file.path), folder)
    return file


def _copy(name: str, stream: IO[bytes], folder: Path) -> File:
    with stream, NamedTemporaryFile(dir=folder, delete=False) as copy:
        while True:
            with reading(name, "a packed file"):
                block = stream.read(_BLOCK)
            if not block:
                return File(name, Path(copy.name))
            _check_size(name, copy.tell() + len(block))
            copy.write(block)


def _within_limit(file: File) -> File:
    inner = sum(member.file_size for member in _members(file))  # a workbook is a zip too
    _check_size(file.name, max(inner, file.path.stat().st_size))
    return file


def _check_size(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{name} is over {MAX_BYTES / 1e6:g} MB once unpacked: "
            "save only the table and the columns that you need"
        )

"""Unpacks a compressed file or a zip, up to a limit. A file's first bytes tell its kind."""

import bz2
import gzip
import lzma
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, NamedTuple
from zipfile import ZipFile, ZipInfo

from baselines.surveys.table import reading

MAX_BYTES = 500_000_000  # once unpacked
CATALOG = ".sas7bcat"  # holds the labels of the SAS files beside it
_BLOCK = 1 << 20
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_TABLE_SUFFIXES = {
    *("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"),
    *(".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt", ".xport", ".ssp"),
    *(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".gz", ".bz2", ".xz"),
}


class File(NamedTuple):
    name: str  # as the user knows it
    path: Path
    encoding: str | None = None  # of its text, if the user has named it

    @property
    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(64)

    @property
    def members(self) -> list[ZipInfo]:
        """What it holds, if it is a zip. Most workbooks are."""
        if not self.start.startswith(_ZIP):
            return []
        with reading(self.name, "a zip or a workbook"), ZipFile(self.path) as archive:
            return archive.infolist()

    @property
    def is_workbook(self) -> bool:
        names = {member.filename for member in self.members}
        return self.start.startswith(_OLD_WORKBOOK) or bool(names & _WORKBOOK_PARTS)


def unpack(path: Path, folder: Path, chosen: str | None = None) -> list[File]:
    """The file itself, or those in it that may be tables. They are written into `folder`."""
    is_repeatable = path.is_file()  # a pipe can be read only once
    file = File(str(path), path) if is_repeatable else _copy(str(path), path.open("rb"), folder)
    file = _decompressed(file, folder)
    if file.is_workbook or not file.members:
        return [_within_limit(file)]
    tables = [member for member in file.members if _suffix(member) in _TABLE_SUFFIXES]
    tables = [member for member in tables if is_named(member.filename, chosen)] or tables
    catalogs = [member for member in file.members if _suffix(member) == CATALOG]
    _check_size(file.name, sum(member.file_size for member in tables + catalogs))
    with reading(file.name, "a zip"), ZipFile(file.path) as archive:
        archive.extractall(folder, catalogs)
        files = [File(each.filename, Path(archive.extract(each, folder))) for each in tables]
    return [_within_limit(_decompressed(each, folder)) for each in files]


def is_named(name: str, chosen: str | None) -> bool:
    """Whether `chosen` is the name, or the end of its path."""
    return chosen is not None and f"/{name.strip()}".lower().endswith(f"/{chosen.strip()}".lower())


def _suffix(member: ZipInfo) -> str | None:
    """None for a folder, and for what macOS and Excel leave lying around."""
    path = PurePosixPath(member.filename)
    return None if member.is_dir() or path.name.startswith((".", "~$")) else path.suffix.lower()


def _decompressed(file: File, folder: Path) -> File:
    for start, module in _COMPRESSIONS.items():
        if file.start.startswith(start):
            return _copy(file.name, module.open(file.path), folder)
    return file


def _copy(name: str, stream: IO[bytes], folder: Path) -> File:
    with reading(name, "a packed file"), stream, NamedTemporaryFile(dir=folder, delete=False) as to:
        while to.tell() <= MAX_BYTES and (block := stream.read(_BLOCK)):
            to.write(block)
    _check_size(name, Path(to.name).stat().st_size)
    return File(name, Path(to.name))


def _within_limit(file: File) -> File:
    inner = sum(member.file_size for member in file.members)
    _check_size(file.name, max(inner, file.path.stat().st_size))
    return file


def _check_size(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{name} is over {MAX_BYTES / 1e6:g} MB once unpacked: "
            "save only the table and the columns that you need"
        )

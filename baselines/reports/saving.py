"""Puts a report on disk, and replaces only what an earlier report wrote and nobody has changed.

A page ends with its own digest, and its folder of figures lists theirs.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from baselines.storage.files import new_name
from baselines.storage.sparing import Listing, digest, save_sparing

MARK = "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""  # in every page
_SEAL = b"<!-- econ-env "
_ENDINGS = (".pdf", ".csv", ".tex", ".png")


def figures_beside(page: Path) -> Path:
    return page.with_name("figures" if page.name == "report.html" else f"{page.stem}-figures")


def save_report(page: Path, html: bytes, folder: Path, figures: Mapping[str, bytes]) -> Path:
    """Write the page, and the figures into `folder` by name. Returns where the page is."""
    listing, earlier = Listing(folder), page.with_name(f"{page.stem}-earlier")
    old_page = page.read_bytes() if page.is_file() else b""
    # An unsealed page cannot vouch for itself or its figures, so they are moved and not replaced.
    is_unsealed = MARK.encode() in old_page[:1000] and _SEAL not in old_page
    found = [f for f in folder.glob("*") if f.suffix in _ENDINGS] if is_unsealed else []
    listing.add(figures.values(), older=found)
    if is_unsealed:
        _move(page, earlier)
    for name, data in figures.items():
        file = folder / name
        if file.is_file() and listing.is_unsure(file.read_bytes()):
            _move(file, earlier)
        save_sparing(file, data, listing.is_ours)
    return save_sparing(page, _sealed(html), _is_sealed)


def _move(file: Path, folder: Path) -> None:
    target = folder / file.name
    while target.exists():
        target = new_name(target)
    folder.mkdir(exist_ok=True)
    with contextlib.suppress(PermissionError):  # it is open, and then is spared where it lies
        file.rename(target)


def _sealed(html: bytes) -> bytes:
    return html + _SEAL + digest(html).encode() + b" -->\n"


def _is_sealed(page: bytes) -> bool:
    return digest(page) == digest(_sealed(page.rpartition(_SEAL)[0]))

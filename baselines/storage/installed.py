"""Tells a library's files from the user's own."""

import sysconfig
from pathlib import Path


def is_installed(path: Path) -> bool:
    """Whether `path` belongs to Python itself, or to a package that pip has copied."""
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return True
    return path.is_relative_to(sysconfig.get_path("stdlib"))

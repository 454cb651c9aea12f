"""Tells whether a worker would run a job as this machine does: the same Python, and our same code.

A worker gets this file as text, since any other form needs the very things that it checks. So it
uses only the standard library, and only plain values go in and out.
"""

import hashlib
import importlib.metadata
import importlib.util
import pickle
import platform
import sys
from pathlib import Path

PACKAGES = ("baselines", "curricula", "econ_env")
_SUFFIXES = (".py", ".yaml", ".npz", ".txt")  # code, presets, shipped policies and maps


def describe() -> dict[str, str]:
    """What is installed here. Two machines must agree on each entry."""
    major, minor = sys.version_info[:2]
    return {"Python": f"{major}.{minor}", "econ-env": _our_release()}


def difference(expected: dict[str, str]) -> str:
    """The first way in which this machine is not as `expected`, or "" if there is none."""
    for name, found in describe().items():
        if found != expected[name]:
            return f"{name} is {found} on {platform.node()}, and {expected[name]} here"
    return ""


def run_if_same(expected: dict[str, str], work: bytes) -> tuple[str, bytes]:
    """Return the `difference`, and if there is none, what the pickled call `work` returns."""
    found = difference(expected)
    if found:
        return found, b""
    return "", pickle.loads(work)()


def _our_release() -> str:
    """Our version, and a digest of our files, which tells the commits of one version apart."""
    digest = hashlib.sha256()
    for package in PACKAGES:
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            return "missing"
        folder = Path(spec.origin).parent
        for name in sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*")):
            is_hidden = "/." in f"/{name}"
            if name.endswith(_SUFFIXES) and not is_hidden:
                contents = (folder / name).read_bytes().replace(b"\r\n", b"\n")  # as on Windows
                digest.update(name.encode() + contents)
    try:
        version = importlib.metadata.version("econ-env")
    except importlib.metadata.PackageNotFoundError:
        return "missing"
    return f"{version} (files {digest.hexdigest()[:8]})"

"""Compiles kernels with a cache that cannot go stale, and whose failure only costs time."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numba.extending
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile

_Function = TypeVar("_Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_CALLEES = {"world": ("learning",)}
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,  # a real call would pass seven words for each array
    "_nrt": False,  # without numba's runtime, slicing an array costs no atomic reference count
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C, so that copy need not be compiled
}


def kernel(function: _Function) -> _Function:
    """Compile `function`, which then runs without the GIL, checks nothing and cannot allocate."""
    return _compile(function)


def vector_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be reordered, so that its loops can use SIMD. It must see no NaN."""
    return _compile(function, fastmath={"reassoc", "nnan", "nsz", "contract"})


def inlined(function: _Function) -> _Function:
    """A part of a kernel. It is compiled only into its callers, and not for Python to call."""
    return numba.extending.register_jitable(**_OPTIONS)(function)


def fused(function: _Function) -> _Function:
    """An `inlined` part in which a product and a sum may be one instruction, with one rounding."""
    return numba.extending.register_jitable(**_OPTIONS, fastmath={"contract"})(function)


def accessor(function: _Function) -> _Function:
    """A part of a kernel that returns views or records, which an `inlined` one cannot."""
    return numba.njit(inline="always")(function)


def record(fields: list[Any]) -> np.dtype[Any]:
    """A dtype whose fields are attributes, in a kernel and under `NUMBA_DISABLE_JIT=1` alike."""
    return np.dtype((np.record, fields))


def _compile(function: _Function, **options: Any) -> _Function:
    if numba.config.DISABLE_JIT:  # compiled arithmetic overflows in silence, as the streams need
        return np.errstate(all="ignore")(function)
    # numba only notices edits to a kernel's own file. It names cache files after the function,
    # so a name that carries a digest of all possible callees also follows edits to them.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled: Any = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    with contextlib.suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    """A damaged file is a miss, and a failed write is skipped. numba's own cache raises."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _LabelledFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling damaged bytes can raise nearly anything
            with contextlib.suppress(OSError):
                self.flush()  # an empty index, to which the kernel can be saved again
            return None

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(Exception):  # saving reads the index too
            super().save_overload(*arguments)


class _LabelledFiles(IndexDataCacheFile):
    """Each file of code says what it was compiled for, and is a miss for anything else.

    numba writes the index before the code, and reuses file names. So after a failed write, a kill
    or a race between two processes, the index can name the code of another signature.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._label(key), data))

    def load(self, key: Any) -> Any:
        label, data = super().load(key) or (None, None)
        return data if label == self._label(key) else None

    def _label(self, key: Any) -> Any:
        return numba.__version__, self._source_stamp, key


class _Notice(event.Listener):
    """Says once why the first step is slow. numba reports no event for a kernel that is cached."""

    _is_given = False

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("econ_env.") and not self._is_given:
            self._is_given = True
            logging.getLogger("econ_env").warning(
                "econ-env is compiling its simulator. That can take a minute, and is then cached."
            )

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@functools.cache
def _digest(folder: Path) -> str:
    """A kernel may call into its own economy or folder, the shared ones, and its `_CALLEES`."""
    own = next((f for f in folder.parents if f.parent == _PACKAGE / "economies"), folder)
    others = ("base", "economics", "core", *_CALLEES.get(own.name, ()))
    folders = (own, *(_PACKAGE / name for name in others))
    files = [file for each in folders for file in sorted(each.rglob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]

"""Tells where the user's script stands as it starts jobs, so that no job's process starts more.

Python runs the script again in each new process, and counts on `if __name__ == "__main__"` to keep
it from doing its work twice. Many scripts have no such guard.
"""

import ast
import linecache
import sys
import traceback
from types import FrameType, ModuleType


def is_under_guard() -> bool:
    """Whether the line that the script has reached is under an `if` that tests `__name__`."""
    frame = _top_level_frames().get(sys.modules["__main__"])
    if frame is None:
        return False
    try:
        script = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except SyntaxError:  # a notebook's cell, or a file that is being edited
        return False
    begun = [statement for statement in script.body if statement.lineno <= frame.f_lineno]
    if not begun or not isinstance(begun[-1], ast.If):
        return False
    return "__name__" in ast.unparse(begun[-1].test)


def unfinished_modules() -> list[ModuleType]:
    """The modules whose top-level code has led to this call, as it would again on an import."""
    return list(_top_level_frames())


def _top_level_frames() -> dict[ModuleType, FrameType]:
    """The frames of this thread that are running a module's top-level code."""
    frames = {}
    for frame, _ in traceback.walk_stack(None):
        module = sys.modules.get(frame.f_globals.get("__name__", ""))
        is_top_level = frame.f_code.co_name == "<module>"
        if is_top_level and module is not None and frame.f_globals is vars(module):
            frames[module] = frame
    return frames

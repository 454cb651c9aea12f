"""Looks at who is calling, for the two facts that SB3 tells neither an env nor a callback."""

import inspect
from types import FrameType

_MAX_DEPTH = 30  # of the calls between SB3's `evaluate_policy` and an env or a callback
_LIBRARIES = ("stable_baselines3.", "sb3_contrib.")
_ARS = "sb3_contrib.ars."


def in_sb3_evaluation() -> bool:
    """Whether SB3 is scoring a policy, which alone tells an evaluation env from a training env."""
    frame = _evaluate_policy_frame()
    return frame is not None and not _module_of(frame.f_back).startswith(_ARS)


def variables_of_sb3_evaluation() -> dict[str, object]:
    """The local variables of a running `evaluate_policy`, in which ARS takes its training steps."""
    frame = _evaluate_policy_frame()
    return dict(frame.f_locals) if frame else {}


def _evaluate_policy_frame() -> FrameType | None:
    frame = inspect.currentframe()
    for _ in range(_MAX_DEPTH):
        if frame is None:
            break
        if frame.f_code.co_name == "evaluate_policy" and _module_of(frame).startswith(_LIBRARIES):
            return frame
        frame = frame.f_back
    return None


def _module_of(frame: FrameType | None) -> str:
    return frame.f_globals.get("__name__", "") if frame else ""

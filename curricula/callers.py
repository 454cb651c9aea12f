"""Only its caller tells an evaluation env from a training env that was made the same way."""

import inspect

_MAX_DEPTH = 20  # of the calls between SB3's `evaluate_policy` and an env's `reset`


def in_sb3_evaluation() -> bool:
    frame = inspect.currentframe()
    for _ in range(_MAX_DEPTH):
        if (frame := frame and frame.f_back) and frame.f_code.co_name == "evaluate_policy":
            return True
    return False

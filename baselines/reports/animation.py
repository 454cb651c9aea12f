"""Saves frames as a GIF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from baselines.storage.files import replacing

_SECONDS, _SLOWEST_FRAME, _LAST_FRAME = 10, 0.8, 2


def write_gif(path: Path, frames: Sequence[np.ndarray]) -> None:
    """A loop of about ten seconds, which rests on its last frame."""
    from PIL import Image

    first, *rest = (Image.fromarray(frame) for frame in frames)
    seconds = [min(_SECONDS / len(frames), _SLOWEST_FRAME)] * len(rest) + [_LAST_FRAME]
    durations = [max(20, round(1000 * each)) for each in seconds]
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

"""Copies a run's evaluations to TensorBoard, where that extra is installed."""

import importlib.util
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


class TensorBoardLog:
    def __init__(self, folder: Path, n_logged: int, timesteps: int) -> None:
        self._n_logged, self._writer = n_logged, None
        if importlib.util.find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            # Hides whatever a killed process logged after the checkpoint that we resume from.
            self._writer = SummaryWriter(str(folder), purge_step=timesteps + 1)

    def update(self, history: Sequence[Mapping[str, Any]]) -> None:
        if self._writer is None or len(history) == self._n_logged:
            return
        for row in history[self._n_logged :]:
            for name, value in row.items():
                if name != "timesteps" and value is not None:
                    self._writer.add_scalar(name, value, row["timesteps"])
        self._writer.flush()
        self._n_logged = len(history)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

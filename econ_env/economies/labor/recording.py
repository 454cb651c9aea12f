"""An episode of the labor economy, with a row for each period and worker."""

import numpy as np

from econ_env.evaluation.recording import Columns, Recording


class LaborRecording(Recording):
    def totals(self) -> Columns:
        log = self._log()
        summed = ("hours", "income", "tax", "transfer", "coin", "utility")
        fixed = {name: log[name][0] for name in ("worker", "skill")}
        return fixed | {name: log[name].sum(axis=0) for name in summed}

    def _shape(self) -> tuple[int, int]:
        return self._batch.config.n_periods, self._batch.config.n_workers

    def _end_period(self) -> None:
        scene = self._batch.scene(0)
        self._note(scene, scene.snapshot)

    def _log(self) -> Columns:
        log = self._stacked()
        period, worker = np.mgrid[: len(log["income"]), : self._batch.config.n_workers]
        log["transfer"] = log["coin"] - log["income"] + log["tax"]
        log["marginal_rate"] = self._marginal_rates(log["income"], period)
        return {"period": period, "worker": worker} | log

"""Settles a study's size, database and folder before anything trains."""

import uuid
import warnings
from pathlib import Path
from typing import Any

from baselines.storage.authors import Author
from baselines.tuning import outputs
from baselines.tuning.database import sqlite_url
from baselines.tuning.params import Params
from baselines.tuning.sampling import grid_size
from baselines.tuning.settings import TuningSettings
from baselines.tuning.spec import Spec
from curricula import checks

MAX_TRIALS = 100_000


def make_spec(
    settings: TuningSettings,
    subject: dict[str, Any],
    own: Params,
    seed: int,
    n_trials: int,
    out: Path,
    storage: str | None,
    study: str,
    author: Author | None = None,
) -> Spec:
    n_trials = checks.integer("the number of trials", n_trials, 1, MAX_TRIALS)
    n_needed = grid_size(settings) + 1 + bool(own)
    if settings.search == "grid" and n_trials != n_needed:
        n_trials = min(n_trials, n_needed)
        warnings.warn(
            f"the grid has {grid_size(settings)} points, which with no annealing"
            f"{' and your own schedule' * bool(own)} makes {n_needed} trials: running {n_trials}",
            stacklevel=3,
        )
    url, seed = storage or sqlite_url(out / outputs.DATABASE), checks.integer("seed", seed)
    spec = Spec(url, study, settings, subject, seed, n_trials, uuid.uuid4().hex, own, author=author)
    outputs.check_folder(out, spec)
    if storage is None:
        out.mkdir(parents=True, exist_ok=True)
    return spec

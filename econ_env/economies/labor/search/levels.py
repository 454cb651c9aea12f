"""Runs the grid search on one population, or first on a sample of it if it is large."""

from econ_env.economies.labor.search.grid import THOROUGH, Effort, Indices, polish, refine, search
from econ_env.economies.labor.search.rate_tester import RateTester

_MAX_SEARCHED_WORKERS = 5_000  # a larger population is searched by a sample, then polished whole
_SAMPLE_WITH_TYPES = 2_500


def best_levels(trial: RateTester, effort: Effort = THOROUGH) -> Indices:
    """The best rates that were found, as an index into the rate grid for each bracket."""
    config, n_levels = trial.config, len(trial.config.rate_grid)
    # A user's function may know which worker is of which type, so it is never shown a sample.
    if len(trial.skills) <= _MAX_SEARCHED_WORKERS or (config.has_types and config.own_welfare):
        return search(trial.welfare_on_grid, n_levels, config.n_brackets, effort)
    sample = trial.sample(_SAMPLE_WITH_TYPES if config.has_types else _MAX_SEARCHED_WORKERS)
    best = search(sample.welfare_on_grid, n_levels, config.n_brackets, effort)
    if config.has_types:  # whose sample is further from the whole
        return refine(trial.welfare_on_grid, best, n_levels)
    return polish(trial.welfare_on_grid, best[None], n_levels)

"""Two-level runs that take a moment."""

from baselines.configs.loading import load_config

_SHARED = {
    "n_envs": 8,
    "evaluation": {"n_evaluations": 4, "n_episodes": 2, "n_final_episodes": 3},
    "hyperparameters.workers.net_arch": [8],
    "hyperparameters.planner.net_arch": [8],
}
_LABOR = {
    "env": {"skills": [1, 2, 4, 9], "bracket_cutoffs": [0, 40], "rate_step": 0.1, "n_periods": 2},
    "total_timesteps": 160,
}
_WORLD = {"env.n_periods": 2, "env.period_length": 20, "total_timesteps": 160}


def small(preset="labor-two-level", **changes):
    """Write keys under `hyperparameters` as workers__play, and others as top__seed."""
    keys = {
        key.removeprefix("top.") if key.startswith("top.") else f"hyperparameters.{key}": value
        for key, value in ((k.replace("__", "."), v) for k, v in changes.items())
    }
    own = {"hyperparameters.n_episodes": 1} if "fictitious" in preset else {}
    return load_config(preset, _SHARED | (_LABOR if "labor" in preset else _WORLD) | own | keys)


def finish(run):
    while not run.stop_reason:
        run.step()
    return run

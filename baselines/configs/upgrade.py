"""Every migration of stored data, which is upgraded as it is read.

A config keeps the `format_version` that it was written with. Upgrading spells out each default that
has changed since, so a stored run goes on exactly as it began.
"""

import contextlib
import copy
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from curricula import Linear
from econ_env.adapters import registry
from econ_env.adapters.batch import PlannerBatch
from econ_env.adapters.record import Record
from econ_env.base.economy import Flags
from econ_env.base.game import Game
from econ_env.core.validation import Int
from econ_env.economics.brackets import Floats, bracket_labels
from econ_env.economies.labor.config import DynamicConfig, LaborConfig
from econ_env.economies.labor.incidence import HEADLINE
from econ_env.economies.savings.config import SavingsConfig
from econ_env.economies.world.game import WorldGame
from econ_env.economies.world.learners import LearningWorldConfig
from econ_env.evaluation.ladder import OPTIMUM, STATUS_QUO
from econ_env.evaluation.play import Episodes
from econ_env.evaluation.score import known_answers
from econ_env.planners import Random
from econ_env.workers.policies import TRAINED
from econ_env.workers.random_rates import mean_observation

RENAMED_PRESETS = {"maskable-ppo-v1": "maskable-ppo-long"} | {
    f"{name}-v1": name
    for name in ("dynamic-ppo", "dynamic-sac", "labor-fictitious-play", "td3", "world-two-level")
}
PRESETS_OF_VERSION_1 = (  # the names that still stand for the same settings
    *("ppo", "maskable-ppo", "sac", "dqn", "fixed-weight"),
    *("labor-two-level", "world-paper-recipe", "world-scripted"),
    *("maskable-ppo-v1", "td3-v1", "labor-fictitious-play-v1", "world-two-level-v1"),
)
_VERSION: TypeAdapter[int] = TypeAdapter(Int)
_OLD_FORESEEN = "gain if foreseen, %"  # a savings figure, when it was net of the cost of work
_TRAINED_OF_VERSION = {1: "builtin:workers-v0", 2: "builtin:workers-v1"}
_PLANNERS_OF_VERSION = {  # today's names of the shipped planners that have since been replaced
    1: {"builtin:world": "builtin:world-v0"},
    2: {
        f"builtin:{task}": f"builtin:{task}-v1"
        for task in ("labor", "dynamic", "labor-learners", "world", "cold-start")
    },
}
_LEARNING_OF_VERSION_1: dict[str, Any] = {  # in the world
    "learning_rate": Linear(4e6, 1 / 16e6, start=0.002, end=0.001).to_dict(),
    "ent_coef": Linear(6e6, 1 / 14e6, start=0.07, end=0.04).to_dict(),
    "gae_lambda": 0.93,
    "vf_coef": 2,
    "normalize_advantage": True,
}
_RETURN_ENDS_OF_VERSION_1 = {  # by a task's digest: the logged returns that score 0 and 1
    "9907e1167fc8": (0, 1.2325),  # labor
    "efbafc78e14f": (0, 1.3762),  # dynamic
    "c7218a6abe30": (0, 9.2367),  # savings, whose curves were not discounted
    "6adbc5b18e51": (0, 1.2325),  # labor-learners
    "c180c584b13a": (50.88, 73.35),  # world
    "e5d9f354fd86": (51.71, 72.84),  # cold-start
}


class NewerFormatError(ValueError):
    """Something was stored by a later release."""


def check_version(what: object, version: Any, supported: int) -> int:
    if not isinstance(version, int) or not 1 <= version <= supported:
        raise NewerFormatError(
            f"{what} has format_version {version}, and this econ-env reads up to {supported}: "
            "upgrade econ-env"
        )
    return version


def upgraded_config(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config that is not yet validated, with the defaults of its own version."""
    version = _version_of(config)
    if version not in _TRAINED_OF_VERSION:
        return config
    new = copy.deepcopy(dict(config))
    with contextlib.suppress(AttributeError, TypeError, ValueError):  # validation will report it
        _name_the_trained(new, trained_workers(version))
        _name_the_planner(new, _PLANNERS_OF_VERSION[version])
        if version == 1:
            _add_defaults_of_version_1(new)
    return new


def trained_workers(version: int) -> str:
    """The shipped workers that "trained" stands for in a config of this version."""
    return _TRAINED_OF_VERSION.get(version, TRAINED)


def _name_the_trained(config: dict[str, Any], name: str) -> None:
    env_id, env = registry.find(config.get("env_id", "TaxEconomy-v0")), config.get("env") or {}
    if {**env_id.defaults, **env}.get("workers") == TRAINED:
        config["env"] = {**env, "workers": name}
    workers = (config.get("hyperparameters") or {}).get("workers") or {}
    if workers.get("start") == TRAINED:
        workers["start"] = name


def _name_the_planner(config: dict[str, Any], names: Mapping[str, str]) -> None:
    planner = (config.get("hyperparameters") or {}).get("planner") or {}
    for old, new in names.items():
        if planner.get("play") == old:
            planner["play"] = new


def _add_defaults_of_version_1(config: dict[str, Any]) -> None:
    config["env"] = {"mask_penalty": 0, **_economy_defaults(config), **(config.get("env") or {})}
    env_id = registry.find(config.get("env_id", "TaxEconomy-v0"))
    env = {**env_id.defaults, **config["env"]}
    if issubclass(env_id.family.config, LearningWorldConfig):
        config["env"]["learning"] = _learning_defaults(env) | (env.get("learning") or {})
    if config.get("algo") in ("two-level", "fictitious-play"):
        settings = config.get("hyperparameters") or {}
        config["hyperparameters"] = _both_sides(settings, env_id.configure(env))


def check_preset(config: Mapping[str, Any], preset: str) -> None:
    """Refuse a config of version 1 whose preset no longer means what it meant then."""
    if _version_of(config) == 1 and preset not in PRESETS_OF_VERSION_1:
        raise ValueError(
            f"this config has format_version 1, and the preset {preset} has changed since. For "
            "today's preset, leave format_version out. To continue or repeat an old run, "
            "train the config.yaml in its folder"
        )


def with_fit(config: dict[str, Any]) -> dict[str, Any]:
    """A config with the fit that calibration now records. Overrides must come after this."""
    fit = _economy_defaults(config).get("fitted_income")
    return config if fit is None else config | {"env": config["env"] | {"fitted_income": fit}}


def digest_of_source(function: Callable[..., object]) -> str | None:
    """The digest by which a suite's results once knew their function: that of its text alone."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):  # as for a partial, or a function that was typed at a prompt
        return None
    return hashlib.sha256(json.dumps(source).encode()).hexdigest()[:12]


def upgraded_result(result: dict[str, Any]) -> dict[str, Any]:
    """One seed's result in a suite. In version 1 all were ranked tests, with curves in returns."""
    if "split" in result:
        return result
    upgraded = result | {"split": "test", "ranks": True}
    ends = _RETURN_ENDS_OF_VERSION_1.get(result["task_digest"])
    if ends and "curve" in result:
        untaxed, reference = ends
        scores = [(each - untaxed) / (reference - untaxed) for each in result["curve"]["return"]]
        upgraded["curve"] = result["curve"] | {"score": scores}
    return upgraded


def is_tuned_as_played(config: Any) -> bool:
    """The trials of a study of version 1 had one round of adaptation and no audit."""
    return config.format_version == 1


def upgraded_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """Older ones had only brackets for instruments, and no audit, test of adaptation or gain."""
    for comparison in filter(None, (summary.get("final"), summary.get("selection"))):
        if "instruments" not in comparison:
            labels = bracket_labels(comparison["bracket_cutoffs"])
            comparison["instruments"] = [{"label": label} for label in labels]
        rows = [*comparison["planners"], *comparison["ladder"]]
        comparison.setdefault("needs_audit", "by_worker" in rows[0])
        for row in rows if comparison.get("adapt_steps") else ():
            row.setdefault("adapted", {"n_steps": comparison["adapt_steps"], "settled": False})
        if "gain_name" not in rows[0]:
            _add_gains(comparison, rows)
    return summary


def _add_gains(comparison: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Work out the gains that tables lead with from what an older comparison holds."""
    today = next((row for row in comparison["ladder"] if row["name"] == STATUS_QUO), None)
    if _OLD_FORESEEN in rows[0].get("figures", {}):
        name = "net gain if foreseen, %"
        caption = "The gain is a share of consumption net of the cost of work."
        gains = [row["figures"][_OLD_FORESEEN] for row in rows]
    elif today and "deciles" in today:
        name, caption = HEADLINE["name"], HEADLINE["caption"]
        gains = [None if r["welfare"] is None else r["welfare"] - today["welfare"] for r in rows]
    else:
        return
    for row, gain in zip(rows, gains, strict=True):
        row |= {"gain_name": name, "gain_caption": caption, "gain": gain, "gain_interval": None}
    if today is None:  # these leads were in the return, which ranks planners differently
        for row in comparison["planners"]:
            row["leads"] = {
                rival["name"]: {"mean": row["gain"] - rival["gain"], "interval": None}
                for rival in comparison["ladder"]
                if None not in (row["gain"], rival["gain"])
            }


def rules_then_and_now(summary: Mapping[str, Any], episodes: Episodes) -> list[dict[str, Any]]:
    """Older runs kept no record of a plug-in's rules, so their baselines' returns stand in for one.

    Both are empty where the plug-in does not repeat under a seed.
    """
    table = summary["selection"]
    episodes = episodes._replace(n_episodes=table["n_episodes"], seed=table["seed"])

    def returns() -> dict[str, Any]:
        found = {"Random": episodes.play(Random()).returns}
        if registry.find(episodes.env_id).family.is_users and (truth := known_answers(episodes)):
            found[OPTIMUM] = truth.returns
        return {f"return of {name}": [each.mean().item()] for name, each in found.items()}

    then = {f"return of {row['name']}": [row["mean_return"]] for row in table["ladder"]}
    return [then, now] if (now := returns()) == returns() else [{}, {}]


def upgraded_checkpoint(state: dict[str, Any], config: Any) -> dict[str, Any]:
    """Two-level runs once measured again, as they resumed, what their workers' inputs centre on."""
    for learner in (state["trainer"]["learner"], state["best"]["learner"]):
        workers = learner.get("workers", {})
        if workers and "centre" not in (workers := workers.get("response", workers)):
            game = PlannerBatch(config.env_id, config.n_envs, config.env, as_game=True).game
            use_first_script(game)
            workers["centre"] = mean_observation(game, np.random.default_rng(0).spawn(2)[1])
    return {"rewound": False} | state


def use_first_script(game: Game) -> None:
    """Let a world's scripted workers play as in 0.1.0, when all of them planned as newcomers do.

    Stored two-level runs measure on them again what their networks' inputs are centred on.
    """
    if type(game) is WorldGame:
        game.__class__ = _WorldOfNewcomers


class _WorldOfNewcomers(WorldGame):
    def script_actions(self, rates: Floats, which: Flags) -> None:
        self.arrays()["workers"]["gathered"] = 0
        super().script_actions(rates, which)


def upgraded_training(state: Mapping[str, Any]) -> Record:
    """A model's record, from the file that `save_training` used to write beside it."""
    return Record(envs=state["envs"], curriculum=state["curriculum"])


def _version_of(config: Mapping[str, Any]) -> int | None:
    """Reads the version as validation will, so that a quoted "1" counts."""
    try:
        return _VERSION.validate_python(config.get("format_version"))
    except ValidationError:
        return None


def _learning_defaults(env: Mapping[str, Any]) -> dict[str, Any]:
    """Workers who had learned before began at each schedule's end, whatever their file says."""
    if env.get("workers") is None:
        return _LEARNING_OF_VERSION_1
    return {k: v["end"] if isinstance(v, dict) else v for k, v in _LEARNING_OF_VERSION_1.items()}


def _both_sides(settings: dict[str, Any], economy: Any) -> dict[str, Any]:
    """Evolution varied the trend, and PPO scaled the time left by its first ten periods alone."""
    settings.pop("device", None)
    planner = settings["planner"] = {
        "varies": ["level", "trend"],
        **(settings.get("planner") or {}),
    }
    if economy.time_feature and economy.n_periods > 10 and not planner.get("time_scale"):
        left = 1 - np.arange(11) / economy.n_periods
        planner["time_scale"] = [round(float(v), 8) for v in (left.mean(), max(left.std(), 0.05))]
    return settings


def _economy_defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    """In version 1 the limit on hours was always 100, and calibration did not record its fit."""
    if _version_of(config) != 1:
        return {}
    try:
        env_id = registry.find(config.get("env_id", "TaxEconomy-v0"))
        if issubclass(env_id.family.config, SavingsConfig):
            return {"max_hours": 100}
        if not issubclass(env_id.family.config, LaborConfig):
            return {}
        env = {**env_id.defaults, **(config.get("env") or {})}
        old = env_id.configure({"max_hours": 100} | env)
    except (TypeError, ValueError):  # validation will report it
        return {}
    found: dict[str, Any] = {}
    if "max_hours" not in env and "elasticity" not in old.traits:
        found["max_hours"] = 100
        with contextlib.suppress(ValueError):
            if env_id.configure(env).max_hours == 100:
                del found["max_hours"]
    is_calibrated = old.skills is not None and old.status_quo and old.status_quo_cutoffs
    if is_calibrated and "fitted_income" not in env and not isinstance(old, DynamicConfig):
        incomes = old.supply(old.skills).incomes(old.status_quo_tax, old.skills * old.max_hours)
        # Rounded, so that it is the same on every machine.
        found["fitted_income"] = float(f"{incomes.mean():.8g}") or None
    return found

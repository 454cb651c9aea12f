"""Rewrites the manual's keyword tables from the code: `python -m docs.tables`."""

import json
import re
from pathlib import Path

from baselines.configs import game_settings as sides
from baselines.configs import sb3_settings as settings
from baselines.configs.config import RunConfig
from baselines.configs.scheduled import to_plain
from baselines.configs.sections import CurriculumSettings, EvaluationSettings
from baselines.tuning.settings import Range, TuningSettings
from curricula import Schedule
from econ_env.adapters.registry import ENV_IDS
from econ_env.core import ai_economist
from econ_env.economies.labor.config import LaborConfig
from econ_env.learning.settings import LearningSettings
from econ_env.workers.config import LearningConfig

MODELS = {
    **{name: env_id.family.config for name, env_id in ENV_IDS.items()},
    "learning-ids": LearningConfig,
    "config": RunConfig,
    "curriculum": CurriculumSettings,
    "evaluation": EvaluationSettings,
    "ppo": settings.PPOSettings,
    "sac": settings.SACSettings,
    "td3": settings.TD3Settings,
    "dqn": settings.DQNSettings,
    "two-level": sides.TwoLevelSettings,
    "first-phase": sides.FirstPhase,
    "learner": sides.LearnerSettings,
    "workers": sides.WorkerSettings,
    "planner": sides.PlannerSettings,
    "fictitious-play": sides.FictitiousSettings,
    "tuning": TuningSettings,
    "range": Range,
}
_LISTED_ELSEWHERE = {
    "DynamicTaxEconomy-v0": LaborConfig.model_fields.keys() - {"elasticity"},
    "FlatTaxEconomy-v0": LaborConfig.model_fields.keys() - {"bracket_cutoffs"},
    "workers": sides.LearnerSettings.model_fields,
    "planner": sides.LearnerSettings.model_fields,
    "fictitious-play": sides.BothSides.model_fields,
}
_TABLE = re.compile(r"(<!-- keywords: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(name: str) -> str:
    if name == "ai-economist":
        return _translations()
    if name == "learning":
        return _learning_defaults()
    rows = ["| key | default | meaning |", "|---|---|---|"]
    for key, field in MODELS[name].model_fields.items():
        if field.description and key not in _LISTED_ELSEWHERE.get(name, ()):
            default = (
                "required"
                if field.is_required()
                else _show(field, name in (*ENV_IDS, "learning-ids"))
            )
            rows.append(f"| `{key}` | {default} | {' '.join(field.description.split())} |")
    return "\n".join(rows) + "\n"


def _translations() -> str:
    rows = ["| theirs | ours | note |", "|---|---|---|"]
    for theirs, ours, note in ai_economist.KEYWORDS:
        rows.append(f"| `{'`, `'.join(theirs)}` | {ours and f'`{ours}`'} | {note} |")
    return "\n".join(rows) + "\n"


def _learning_defaults() -> str:
    names = "LearningGatherTradeBuild-v0", "LearningTaxEconomy-v0"
    defaults = [LearningSettings.parse(MODELS[name].defaults) for name in names]
    rows = ["| key | in the world | in the labor economy | meaning |", "|---|---|---|---|"]
    for key, field in LearningSettings.model_fields.items():
        cells = [_in_words(getattr(each, key)) for each in defaults]
        rows.append(f"| `{key}` | {' | '.join(cells)} | {field.description} |")
    return "\n".join(rows) + "\n"


def _in_words(value) -> str:
    if isinstance(value, Schedule) and value.settles_at:
        return f"`{value.start:g}`, then `{value.end:g}` by {value.settles_at / 1e6:g} million"
    return f"`{to_plain(value)}`"


def _show(field, as_python: bool) -> str:
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Schedule):
        value = to_plain(value)
    text = repr(value).replace("'", '"') if as_python else json.dumps(value).strip('"')
    return f"`{text}`"


def refreshed(page: str) -> str:
    return _TABLE.sub(lambda found: f"{found[1]}\n{table(found[2])}\n{found[3]}", page)


if __name__ == "__main__":
    for file in Path(__file__).parent.glob("*.md"):
        file.write_text(refreshed(file.read_text(encoding="utf-8")), encoding="utf-8")

"""Rewrites the manual's tables from the code and the shipped results: `python -m docs.tables`."""

import inspect
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import baselines.configs.config
import baselines.tuning.settings  # noqa: F401
from baselines.configs.game_settings import LearnerSettings
from baselines.configs.scheduled import to_plain
from curricula import Schedule
from docs import result_tables
from econ_env import EconomyConfig
from econ_env.adapters.registry import ENV_IDS
from econ_env.core import ai_economist
from econ_env.core.validation import Keywords
from econ_env.learning.settings import LearningSettings

ROOT = Path(__file__).parents[1]
_TABLE = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)

Rows = Iterable[Sequence[str]]  # the header comes first


def models(base: type = Keywords) -> dict[str, type]:
    """The package's own classes of keywords, by name."""
    own = [m for m in base.__subclasses__() if m.__module__.startswith(("baselines", "econ_env"))]
    return {name: m for each in own for name, m in {each.__name__: each, **models(each)}.items()}


def keywords(model) -> Rows:
    """Those that the class adds or changes."""
    yield "key", "default", "meaning"
    for key in inspect.get_annotations(model):
        if (field := model.model_fields.get(key)) and field.description:
            default = "required" if field.is_required() else _show(field, model)
            yield f"`{key}`", default, " ".join(field.description.split())


def translations() -> Rows:
    yield "theirs", "ours", "note"
    for theirs, ours, note in ai_economist.KEYWORDS:
        yield f"`{'`, `'.join(theirs)}`", ours and f"`{ours}`", note


def learning_defaults() -> Rows:
    names = "LearningGatherTradeBuild-v0", "LearningTaxEconomy-v0"
    defaults = [LearningSettings.parse(ENV_IDS[name].family.config.defaults) for name in names]
    yield "key", "world", "labor", "two-level", "meaning"
    for key, field in LearningSettings.model_fields.items():
        values = (getattr(each, key, None) for each in (*defaults, LearnerSettings.parse({})))
        yield f"`{key}`", *map(_in_words, values), " ".join(field.description.split())


def _in_words(value) -> str:
    if isinstance(value, Schedule) and value.settles_at:
        return f"`{value.start:g}`, then `{value.end:g}` by {value.settles_at / 1e6:g} million"
    return "" if value is None else f"`{to_plain(value)}`"


def _show(field, model) -> str:
    value = to_plain(field.get_default(call_default_factory=True))
    if issubclass(model, EconomyConfig) or model.__module__.startswith("econ_env"):
        return "`" + repr(value).replace("'", '"') + "`"
    return "`" + json.dumps(value).strip('"') + "`"


def table(name: str) -> str:
    special = {"ai-economist": translations, "learning": learning_defaults, **result_tables.TABLES}
    header, *rows = special[name]() if name in special else keywords(models()[name])
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def refreshed(page: str) -> str:
    return _TABLE.sub(lambda found: f"{found[1]}\n{table(found[2])}\n{found[3]}", page)


if __name__ == "__main__":
    for file in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        file.write_text(refreshed(file.read_text(encoding="utf-8")), encoding="utf-8")

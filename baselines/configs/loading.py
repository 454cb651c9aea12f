"""Reads configs from presets, YAML files and `key=value` overrides."""

import copy
import os
import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from baselines.configs.config import RunConfig
from baselines.configs.upgrade import RENAMED_PRESETS, check_preset, with_fit
from curricula import checks
from econ_env.economies.world.layouts import BUILT_IN as BUILT_IN_MAPS

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
MAX_CONFIG_BYTES = 50_000_000
_SECTIONS = (
    *("env", "curriculum", "evaluation", "tuning"),
    *("hyperparameters", "first_phase", "learning", "workers", "planner"),
)

ConfigSource = str | Path | Mapping[str, Any] | RunConfig


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Reads 1e-3 as a number, as YAML 1.2 does, and refuses a key that appears twice.

    A key with nothing after it, such as one whose children are all commented out, is left out.
    """

    def construct_document(self, node: yaml.Node) -> Any:
        self._root = node
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f"line {key.start_mark.line + 1}: {key.value!r} appears twice")
            seen.add(str(key.value))
        known = {*RunConfig.model_fields, "preset", "tuning"}
        misspelt = seen - known if node is self._root else ()  # these stay, and are refused
        node.value = [(k, v) for k, v in node.value if not _is_blank(k, v) or k.value in misspelt]
        return super().construct_mapping(node, deep)


def _is_blank(key: yaml.Node, value: Any) -> bool:
    """A slip such as {n_workers:20} also makes a key with no value, but is not blank."""
    is_empty = value.value == "" and not value.style
    has_colon = value.start_mark.index > key.end_mark.index
    return is_empty and has_colon and str(key.value).replace(".", "_").isidentifier()


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+0123456789."
)


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> RunConfig:
    """Validate a preset's name, a YAML file or a dict, after `overrides` by dotted key."""
    data = read_source(source, overrides)
    data.pop("tuning", None)  # the tuner's own section, so that one file serves both commands
    return RunConfig.parse(data)


def read_source(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A config as plain data that is not yet validated."""
    if isinstance(source, RunConfig):
        data = source.to_dict()
    elif isinstance(source, Mapping):
        data = copy.deepcopy(dict(source))
    else:
        data = _read_file(_locate(source))
    preset = source if isinstance(source, str) and source in PRESETS else data.get("preset")
    data = with_fit(_over_preset(data))
    for key, value in (overrides or {}).items():
        _assign(data, key, copy.deepcopy(value))
    if preset is not None:
        check_preset(data, preset)
    return data


def holds_config(file: Path, config: RunConfig) -> bool:
    """Whether a file says the same as `config` in full, whatever its layout and comments."""
    try:
        return stored_yaml(file) == config.to_dict()
    except (OSError, ValueError):
        return False


def to_yaml(data: Mapping[str, Any]) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(dict(data), Dumper=dumper, sort_keys=False, default_flow_style=None, width=100)


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `dotted.key=value` strings, each value as YAML."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise ValueError(f"--set takes dotted.key=value, got {assignment!r}")
        overrides[key.strip()] = _parse(value, f"--set {key}")
    return overrides


def flatten(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The leaves of nested dicts, by dotted key."""
    leaves: dict[str, Any] = {}
    for key, value in data.items():
        nested = isinstance(value, Mapping)
        leaves |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return leaves


def differences(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, str]:
    """The dotted keys whose values differ, each with a description for an error message."""
    old, new = flatten(stored), flatten(given)
    return {
        key: f"{key} (stored {old.get(key)!r:.40}, given {new.get(key)!r:.40})"
        for key in {**old, **new}
        if old.get(key) != new.get(key)
    }


def refuse_sb3_model(path: Path) -> None:
    """Raise if `path` is a model that SB3 saved, with or without its ending, or holds one."""
    for file in sorted(path.glob("*.zip")) if path.is_dir() else (path, Path(f"{path}.zip")):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            if "policy.pth" in archive.namelist():
                raise ValueError(
                    f"{file} is an SB3 model, not a config or a run folder. Score it from Python, "
                    "with its own algorithm and env id: "
                    f"econ_env.evaluate(PPO.load({str(file)!r}), 'TaxEconomy-v0')"
                )


def _locate(source: str | Path) -> Path:
    path = Path(source)
    if isinstance(source, str) and source in PRESETS:
        return PRESETS[source]
    if (path / "config.yaml").is_file():
        return path / "config.yaml"
    refuse_sb3_model(path)
    if path.is_dir():
        raise ValueError(f"{path} is a folder with no config.yaml")
    if path.exists():
        return path
    if path.suffix or len(path.parts) > 1:
        raise ValueError(f"{path} does not exist")
    if new_name := RENAMED_PRESETS.get(str(source)):
        raise ValueError(f"the preset {source} is now called {new_name}")
    raise ValueError(checks.unknown("preset", str(source), PRESETS))


def stored_yaml(path: Path) -> dict[str, Any]:
    """A config file's own keys and values."""
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_CONFIG_BYTES:,} bytes for a config")
    data = _parse(path.read_bytes(), str(path))
    if not isinstance(data, dict):
        raise ValueError(f"{path} must hold keys and values, such as 'algo: ppo'")
    return data


def _read_file(path: Path) -> dict[str, Any]:
    data = stored_yaml(path)
    if isinstance(env := data.get("env"), dict) and isinstance(layout := env.get("layout"), str):
        # Unlike Path's, this isfile does not raise on the text of a map, too long for a name.
        is_beside = layout not in BUILT_IN_MAPS and os.path.isfile(path.parent / layout)  # noqa: PTH113
        env["layout"] = str((path.parent / layout).absolute()) if is_beside else layout
    return data


def _parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        found = ascii(text.splitlines()[:line][-1]).removeprefix("b")
        hint = " (indent with spaces, not tabs)" if r"\t" in found else ""
        raise ValueError(
            f"{where} is not valid YAML, line {line}: {error.problem}, in {found:.80}{hint}"
        ) from None
    except yaml.YAMLError:
        raise ValueError(f"{where} is not UTF-8 text: save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{where}, {error}") from None


def _over_preset(data: dict[str, Any]) -> dict[str, Any]:
    if (preset := data.pop("preset", None)) is None:
        return data
    name = checks.one_of("preset", RENAMED_PRESETS.get(str(preset), preset), PRESETS)
    return _merged(read_source(name), data)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Sections merge key by key. Anything within them, such as a schedule, is replaced whole."""
    merged = base | changes
    for key in changes.keys() & base.keys():
        is_section = key in _SECTIONS and isinstance(base[key], dict)
        if is_section and isinstance(changes[key], dict | None):
            merged[key] = _merged(base[key], changes[key] or {})
    return merged


def _assign(data: dict[str, Any], dotted: str, value: Any) -> None:
    *parents, last = dotted.split(".")
    for parent in parents:
        inner = data.get(parent)
        if parent.endswith("schedule") and isinstance(inner, list | tuple) and len(inner) == 2:
            inner = {"kind": "linear", "warmup": inner[0], "slope": inner[1]}
        elif parent == "stopper" and isinstance(inner, str):
            inner = {"name": inner}
        elif inner is not None and not isinstance(inner, dict):
            raise ValueError(f"cannot set {dotted}: {parent} is {inner!r:.40}; set it whole")
        data[parent] = inner or {}
        data = data[parent]
    data[last] = value

"""A study's folder. Apart from `study.db`, all of it is derived from the database."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baselines.configs.loading import to_yaml
from baselines.configs.upgrade import check_version
from baselines.reports.page import Rows
from baselines.reports.study_report import write_study_report
from baselines.storage.files import as_csv, as_json
from baselines.storage.folder import refuse_other_files
from baselines.storage.sparing import write_in_place, write_result
from baselines.tuning.params import Params, is_annealed
from baselines.tuning.records import TrialRecord
from baselines.tuning.spec import FORMAT_VERSION, Spec, refuse_other_study

DATABASE = "study.db"


def check_folder(out: Path, spec: Spec) -> None:
    """Refuse a folder that holds anything but this study, or one that never got anywhere."""
    if not ((out / "study.json").is_file() or any(out.glob(f"{DATABASE}*"))):
        refuse_other_files(out, "a study")
    if stored := _stored(out):
        refuse_other_study(stored["identity"], spec.identity())
        spec.check_authors(stored.get("authors", []))


def stored_identity(out: Path) -> dict[str, Any]:
    """What the folder's study is about, if it has trained anything."""
    return _stored(out).get("identity", {})


def write_identity(out: Path, spec: Spec, authors: Sequence[str]) -> None:
    about = {"format_version": FORMAT_VERSION, "identity": spec.identity(), "authors": authors}
    write_in_place(out / "study.json", as_json(about))


def write_tables(
    out: Path, spec: Spec, trials: Sequence[TrialRecord], arms: Sequence[TrialRecord]
) -> None:
    columns = ["number", "state", "value", "spread", "annealing", *spec.settings.space, "error"]
    write_result(out / "trials.csv", as_csv(_trial_rows(spec, trials), columns))
    if curves := _curve_rows(trials, arms):
        write_result(out / "curves.csv", as_csv(curves))


def write_results(
    out: Path,
    spec: Spec,
    trials: Sequence[TrialRecord],
    verdict: dict[str, Any],
    best: Mapping[str, Any],
) -> None:
    write_result(out / "verdict.json", as_json(verdict))
    write_result(out / "best.yaml", to_yaml(best))
    keys, rows = list(spec.settings.space | spec.own), _trial_rows(spec, trials)
    write_study_report(out, keys, rows, _curve_rows(trials, []), verdict, spec.clock)


def _stored(out: Path) -> dict[str, Any]:
    """What `study.json` holds, or nothing if the folder's study has not trained."""
    file = out / "study.json"
    if not file.is_file():
        return {}
    try:
        stored = json.loads(file.read_bytes())
        version, _ = stored["format_version"], stored["identity"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{file} is not ours, or is damaged: move it away") from None
    check_version(file, version, FORMAT_VERSION)
    return stored if (out / "curves.csv").exists() else {}


def _trial_rows(spec: Spec, trials: Sequence[TrialRecord]) -> Rows:
    return [
        {"number": t.number, "state": t.state, "value": t.value, "error": t.error}
        | {"spread": t.spread(spec.settings.objective)}
        | ({} if t.same_as is None else {"same_as": t.same_as})
        | _cells(t.params)
        for t in trials
    ]


def _cells(params: Params) -> dict[str, Any]:
    cells = {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in params.items()}
    return {"annealing": is_annealed(params), **cells}


def _curve_rows(trials: Sequence[TrialRecord], arms: Sequence[TrialRecord]) -> Rows:
    phases = [("search", t.number, t) for t in trials] + [("verdict", None, arm) for arm in arms]
    return [
        {"phase": phase, "number": number, "annealing": is_annealed(trial.params), "seed": seed}
        | {"timesteps": int(step) if float(step).is_integer() else step, "mean_return": value}
        for phase, number, trial in phases
        for seed, curve in trial.curves.items()
        for step, value in curve
    ]

"""A study's folder. Apart from `study.db`, all of it is derived from the database."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.configs.upgrade import check_version
from baselines.reports.page import Rows
from baselines.reports.study_report import write_study_report
from baselines.storage.files import write_csv, write_json
from baselines.storage.folder import refuse_other_files
from baselines.tuning.params import Params, is_annealed
from baselines.tuning.records import TrialRecord
from baselines.tuning.spec import FORMAT_VERSION, Spec, refuse_other_study

DATABASE = "study.db"


def check_folder(out: Path, spec: Spec) -> None:
    """Refuse a folder that holds anything but this study, or one that never got anywhere."""
    if not ((out / "study.json").is_file() or any(out.glob(f"{DATABASE}*"))):
        refuse_other_files(out, "a study")
    if identity := stored_identity(out):
        refuse_other_study(identity, spec.identity())


def stored_identity(out: Path) -> dict[str, Any]:
    """What the folder's study is about, if it has trained anything."""
    if not (out / "study.json").is_file():
        return {}
    try:
        stored = json.loads((out / "study.json").read_bytes())
        version, identity = stored["format_version"], stored["identity"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{out / 'study.json'} is not ours, or is damaged: move it away") from None
    check_version(out / "study.json", version, FORMAT_VERSION)
    return identity if (out / "curves.csv").exists() else {}


def write_identity(out: Path, spec: Spec) -> None:
    write_json(out / "study.json", {"format_version": FORMAT_VERSION, "identity": spec.identity()})


def write_tables(
    out: Path, spec: Spec, trials: Sequence[TrialRecord], arms: Sequence[TrialRecord]
) -> None:
    columns = ["number", "state", "value", "spread", "annealing", *spec.settings.space, "error"]
    write_csv(out / "trials.csv", _trial_rows(spec, trials), columns)
    if curves := _curve_rows(trials, arms):
        write_csv(out / "curves.csv", curves)


def write_results(
    out: Path, spec: Spec, trials: Sequence[TrialRecord], verdict: dict[str, Any]
) -> None:
    write_json(out / "verdict.json", verdict)
    keys, rows = list(spec.settings.space | spec.own), _trial_rows(spec, trials)
    write_study_report(out, keys, rows, _curve_rows(trials, []), verdict, spec.clock)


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

"""The migrations of an env's state dict. Those of runs and configs are in `baselines`."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def upgraded_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state with the entries that the format has gained since it was saved."""
    gained = {"clock.excess": np.zeros(np.shape(state.get("clock.period", 0)))}
    if np.ndim(incomes := state.get("economy.income", 0)):
        gained["economy.outcome.employment"] = (np.asarray(incomes) > 0).mean(axis=-1)
    return gained | dict(state)


def curriculum_in(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state of an env's teacher. It is one JSON text, and was once an array for each key."""
    if "curriculum" in state:
        return json.loads(str(state["curriculum"]))
    names = [name for name in state if name.startswith("curriculum.")]
    return {"steps": 0} | {name.removeprefix("curriculum."): state[name].tolist() for name in names}

"""The panels that only the world has: what each worker did, paid and gained."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from baselines.reports import drawing
from baselines.reports.drawing import by_series, column
from baselines.reports.page import COLORS, Panel, Rows
from econ_env.evaluation.ladder import FREE_MARKET

_ACTIVITIES = ("gathered", "sold", "bought", "built")


def worker_panels(
    comparison: Mapping[str, Any], planner: Mapping[str, Any], number: str
) -> list[Panel]:
    if "by_worker" not in planner:
        return []
    untaxed = next(row for row in comparison["ladder"] if row["name"] == FREE_MARKET)["by_worker"]
    totals, name = planner["by_worker"], planner["name"]
    totals = totals | {
        "utility gained": np.subtract(totals["utility"], untaxed["utility"]).tolist()
    }

    def panel(slug: str, title: str, note: str, keys: Sequence[str], unit: str) -> Panel:
        rows = [
            {"series": key, "worker": str(rank), "value": value}
            for key in keys
            for rank, value in enumerate(totals[key], start=1)
        ]
        caption = (
            f"{name}, in a mean episode. {note} More than ten workers are shown in ten groups."
        )
        return Panel(slug + number, title, caption, rows, partial(_draw_bars, unit))

    return [
        panel(
            "activity",
            "Who gathered, traded and built",
            "A house takes two goods.",
            _ACTIVITIES,
            "goods or houses per episode",
        ),
        panel(
            "transfers",
            "Taxes and transfers",
            "All get the same rebate.",
            ["tax", "transfer"],
            "coin per episode",
        ),
        panel(
            "gains",
            "Who gains and loses",
            "The change against no tax.",
            ["utility gained"],
            "utility gained per episode",
        ),
    ]


def _draw_bars(unit: str, figure: Any, rows: Rows) -> None:
    axes, series, bars = figure.subplots(), by_series(rows), {}
    width = 0.8 / len(series)
    for i, (name, points) in enumerate(series.items()):
        centres = np.arange(len(points)) + (i + 0.5) * width - 0.4
        bars[name] = axes.bar(centres, column(points, "value"), width, color=COLORS[i])
    axes.set_xticks(range(len(points)), column(points, "worker"))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel="worker, from the lowest build payment to the highest", ylabel=unit)
    drawing.legend(figure, bars, n_columns=4)

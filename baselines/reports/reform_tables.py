"""The tables of a reform: what it does to revenue, and who gains and loses by it."""

from collections.abc import Iterator
from typing import Any

from baselines.reports.names import Comparison
from baselines.reports.tables import Number, Table
from econ_env.evaluation.ladder import STATUS_QUO

PENNILESS = "left with less than nothing, %"


def revenue_table(comparison: Comparison) -> Table:
    """The change in revenue from the status quo's, in its two parts, and what it costs."""
    rows = [row for row in _reforms(comparison) if "deadweight_loss" in row.get("reform", {})]
    cells = []
    for row in rows:
        reform = row["reform"]
        parts = reform["mechanical_revenue"], reform["behavioral_revenue"]
        cells.append([row["name"], *map(Number, (*parts, sum(parts), reform["deadweight_loss"]))])
    header = ["mechanical revenue", "behavioral revenue", "change in revenue", "deadweight loss"]
    caption = (
        "Against the status quo, in coin per worker and period. Mechanical revenue is the change "
        "if nobody changed their income, and behavioral revenue is the rest. The deadweight loss "
        "is what workers lose before any rebate, less what the state gains."
    )
    return Table(["planner", *header], cells, _n_ours(comparison, rows), caption, "revenue")


def gains_table(comparison: Comparison) -> Table:
    """Each tenth's gain as a percentage of its income."""
    rows = [row for row in _felt(comparison) if "gain_shares" in row]
    cells = [[row["name"], *(_percent(each, 1) for each in row["gain_shares"])] for row in rows]
    caption = (
        "Each tenth's gain in utility, in percent of its income after tax and rebate under the "
        "status quo. The tenths run from the lowest incomes under it to the highest."
    )
    return Table(_by_tenth(cells), cells, _n_ours(comparison, rows), caption, "gains")


def winners_table(comparison: Comparison) -> Table:
    """The percentage of winners and of losers in each tenth."""
    rows = _felt(comparison)
    cells = [
        [f"{row['name']}: {side}", *(_percent(share, 0) for share in row["deciles"][side])]
        for row in rows
        for side in ("winners", "losers")
    ]
    caption = (
        "The percentage of each tenth of the workers whose utility is higher, or lower, than under "
        "the status quo. The tenths run from the lowest incomes under it to the highest."
    )
    return Table(_by_tenth(cells), cells, 2 * _n_ours(comparison, rows), caption, "winners")


def penniless(row: Any) -> Number:
    """The percentage of workers whose coin is negative, or a dash if nobody's is."""
    return _percent(row.get("reform", {}).get("below_zero") or None, 1)


def on_levies(comparison: Comparison) -> Iterator[str]:
    """Sentences that say why some rows leave workers with less than nothing."""
    rows = [*comparison["planners"], *comparison["ladder"]]
    if not any(penniless(row).value for row in rows):
        return
    yield (
        "What the rates do not raise is levied on all, and the table gives the share of workers "
        "whom that leaves with less than nothing."
    )
    required = Number(comparison["revenue_requirement"])
    for row in comparison["planners"]:
        if penniless(row).value:
            raised = Number(row["reform"]["revenue"])
            yield f"{row['name']} raises {raised} per worker, where {required} is required."


def _reforms(comparison: Comparison) -> list[Any]:
    """The rows that change a status quo, if there is one."""
    if not any(row["name"] == STATUS_QUO for row in comparison["ladder"]):
        return []
    rows = [*comparison["planners"], *comparison["ladder"]]
    return [row for row in rows if row["name"] not in (STATUS_QUO, "Random")]


def _felt(comparison: Comparison) -> list[Any]:
    """The reforms that change someone's utility."""
    rows = [row for row in _reforms(comparison) if "deciles" in row]
    return [row for row in rows if any(row["deciles"]["gains"])]


def _n_ours(comparison: Comparison, rows: list[Any]) -> int:
    return sum(row in comparison["planners"] for row in rows)


def _by_tenth(cells: list[list[str]]) -> list[str]:
    """The header of a table with a column for each tenth."""
    n_columns = len(cells[0]) if cells else 0
    return ["planner", *map(str, range(1, n_columns))]


def _percent(share: float | None, digits: int) -> Number:
    return Number(None if share is None else 100 * share, digits=digits)

"""The suite's report: your rows beside ours, with each split and version of a task on its own."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from baselines.reports.groups import split_by
from baselines.reports.page import Rows, Section, write_page
from baselines.reports.saving import figures_beside
from baselines.reports.suite_panels import curve_panel, middle_panel
from baselines.reports.suite_scores import FEWEST_SEEDS, ByTask, Estimate, Seeds, middle_score
from baselines.reports.suite_tables import chance_table, score_table, seed_table
from baselines.reports.tables import Number

_SUBTITLE = "A score is 0 with no tax, and 1 at the task's reference."
_YOURS = " (yours)"


def write_suite_report(
    yours: Rows, ours: Rows, page: Path, order: Sequence[str]
) -> tuple[Path, list[Section]]:
    """Write the page, and return where it is and its sections.

    `order` names tasks and algorithms in the order in which tables list them.
    """
    sections = [suite_section(rows, ours, order, words) for words, rows in _apart(yours, ours)]
    overview = [panel for panel in sections[0].panels[:1] if panel.rows]
    figures = figures_beside(page)
    return write_page(page, "The econ-env suite", _SUBTITLE, sections, figures, overview), sections


def suite_section(
    yours: Rows, ours: Rows, order: Sequence[str], words: Sequence[str] = ()
) -> Section:
    """Your results, of one version of each task, beside those of ours that match them.

    Any `words` go into the titles and the names of the files, to tell them from another section's.
    """
    facts = {row["task"]: row for row in yours}
    facts = {task: facts[task] for task in _in_order(facts, order)}
    digests = {row["task_digest"] for row in yours}
    theirs = _by_algorithm([row for row in ours if row["task_digest"] in digests], order)
    own_order = [each for name in order for each in (name, name + _YOURS)]
    own = _by_algorithm(_named_apart(yours, theirs), own_order)
    everyone = own | theirs
    ranking = [task for task, row in facts.items() if row["ranks"]]
    middles = {name: middle_score(results, ranking) for name, results in everyone.items()}
    verdicts = [text for name in own for text in _verdicts(name, own[name], middles[name])]
    tables = [
        score_table(everyone, list(facts), ranking, middles, len(own)),
        chance_table(own, everyone),
        seed_table(everyone, facts, len(own)),
    ]
    label = ", ".join(words)
    of = f" ({label})" if words else ""
    panels = [middle_panel(middles, own, theirs, of)]
    panels += [curve_panel(task, own, theirs, of) for task in facts]
    ending = "".join(f"-{word}" for word in " ".join(words).split())
    notes = [f"These results are set apart: {label}."] if words else []
    return Section(
        label.capitalize(),
        [*verdicts, *_outdated(facts, ours)],
        [
            table._replace(slug=table.slug + ending, footnotes=[*table.footnotes, *notes])
            for table in tables
            if table.rows
        ],
        [panel._replace(slug=panel.slug + ending) for panel in panels],
    )


def named_by_folder(results: Mapping[str, Rows]) -> Rows:
    """The results of several folders. An algorithm that is in two of them gets each one's name."""
    homes = split_by(
        {(row["algorithm"], folder) for folder, rows in results.items() for row in rows},
        lambda pair: pair[0],
    )
    named = []
    for folder, rows in results.items():
        for row in rows:
            name = row["algorithm"]
            named.append(row | {"algorithm": f"{folder}/{name}"} if len(homes[name]) > 1 else row)
    return named


def _apart(yours: Rows, ours: Rows) -> Iterator[tuple[list[str], Rows]]:
    """Your results in groups that may share a table, each with the words that set it apart.

    The first group of a split has the newest version of each task, the next the one before, and
    so on. Of two tasks with one name and version, the one that we have results for comes first.
    """
    our_digests = {row["task_digest"] for row in ours}

    def age(rows: Rows) -> tuple[int, bool, str]:
        digest = rows[0]["task_digest"]
        return -rows[0]["task_version"], digest not in our_digests, digest

    for split, rows in sorted(split_by(yours, lambda row: row["split"]).items()):
        groups: dict[int, Rows] = {}
        for of_task in split_by(rows, lambda row: row["task"]).values():
            versions = split_by(of_task, lambda row: row["task_digest"]).values()
            for place, of_version in enumerate(sorted(versions, key=age)):
                groups.setdefault(place, []).extend(of_version)
        for place, group in groups.items():
            words = [] if split == "test" else [split]
            if place:
                words.append("older versions" if place == 1 else f"older versions {place}")
            yield words, group


def _named_apart(yours: Rows, our_names: Collection[str]) -> Rows:
    """Your rows, with a name of its own for each algorithm that is called as one of ours is."""
    taken = {*our_names, *(row["algorithm"] for row in yours)}
    renamed = {}
    for name in our_names:
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += _YOURS
    return [row | {"algorithm": renamed.get(row["algorithm"], row["algorithm"])} for row in yours]


def _in_order(names: Collection[str], order: Sequence[str]) -> list[str]:
    return [*(name for name in order if name in names), *sorted(set(names) - set(order))]


def _by_algorithm(results: Rows, order: Sequence[str]) -> dict[str, ByTask]:
    found = split_by(results, lambda row: row["algorithm"])
    return {name: _by_task(found[name]) for name in _in_order(found, order)}


def _by_task(results: Rows) -> ByTask:
    found = split_by(results, lambda row: row["task"])
    return {task: Seeds.of(rows) for task, rows in found.items()}


def _verdicts(name: str, results: ByTask, middle: Estimate) -> Iterator[str]:
    if middle.value is not None:
        yield f"{name} has an interquartile mean of {Number(middle.value)}{_how_sure(middle)}."
    failed = [row for seeds in results.values() for row in seeds.failed]
    if failed:
        first = "{task} with seed {seed}: {error}".format_map(failed[0])
        yield f"{name} failed on {len(failed)} of its seeds, which are left out. On {first}"


def _how_sure(middle: Estimate) -> str:
    if middle.interval is None:
        return f", from too few seeds to conclude anything: that takes {FEWEST_SEEDS} on each task"
    low, high = map(Number, middle.interval)
    return "" if low == high else f" ({low} to {high})"


def _outdated(facts: Mapping[str, Mapping[str, int]], ours: Rows) -> Iterator[str]:
    """Say why ours are missing beside the results of an older version."""
    newest = {row["task"]: row["task_version"] for row in ours}
    for task, row in facts.items():
        if row["task_version"] < newest.get(task, 0):
            yield (
                f"These results on {task} are of its version {row['task_version']}. Ours are of "
                f"version {newest[task]}, so they are not shown beside them."
            )

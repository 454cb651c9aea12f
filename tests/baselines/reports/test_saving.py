"""A report replaces what an earlier one wrote, and never a file of the user's."""

import errno
import os
import shutil

import pytest

import baselines
from baselines.reports import page
from baselines.reports.page import Panel, Section, write_page
from baselines.reports.saving import MARK
from baselines.storage import files
from tests.baselines.tiny import contents, rows, tiny

MINE = b"a year of work"
FEW = {"skills": [1, 2, 4, 12], "bracket_cutoffs": [0, 40], "n_periods": 2}


@pytest.fixture(autouse=True)
def _draw_nothing(monkeypatch):
    def render(panels, formats, titled=False):
        return dict.fromkeys(formats, str(panels[0].rows).encode())

    monkeypatch.setattr(page, "render", render)


def write(folder, value):
    sections = [Section("", [], [], [Panel("rates", "", "", [{"value": value}], print)])]
    return write_page(folder / "report.html", str(value), "", sections, folder / "figures")


def names(folder):
    return {file.name for file in contents(folder)} - {".digests"}


def lock(monkeypatch, name):
    """As Excel does on Windows."""
    replace = os.replace

    def refuse(source, target):
        if str(target).endswith(name) and os.path.exists(target):  # noqa: PTH110
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(files, "_PAUSES", ())
    monkeypatch.setattr(os, "replace", refuse)


@pytest.mark.parametrize("how", ["compare", "evaluate", "report"])
def test_no_command_replaces_a_users_files(how, command, finished_run, tmp_path):
    own = ["report.html", "figures/rates.pdf", "figures/rates.new.pdf", "figures/ladder-table.tex"]
    (tmp_path / "figures").mkdir()
    for name in own:
        (tmp_path / name).write_bytes(MINE)
    if how == "compare":
        with pytest.warns(UserWarning, match="something of yours, so it stays"):
            baselines.compare([0.3, 0.3], "TaxEconomy-v0", FEW, 1, out=tmp_path)
    else:
        text = command(how, finished_run, "--out", ".")[1]
        assert "Report: report.new.html" in text
        assert "rates.pdf holds something of yours, so it stays" in text
    assert {(tmp_path / name).read_bytes() for name in own} == {MINE}
    assert {"report.new.html", "rates.new.new.pdf", "ladder-table.new.tex"} < names(tmp_path)


@pytest.mark.filterwarnings("error")
def test_a_report_replaces_the_one_before_even_after_a_copy(tmp_path):
    write(tmp_path / "a", 1)
    write(copy := shutil.copytree(tmp_path / "a", tmp_path / "b"), 2)
    assert names(copy) == {"report.html", "rates.pdf", "rates.csv"}
    assert rows(copy / "figures/rates.csv") == [{"value": "2"}]


@pytest.mark.parametrize("name", ["report.html", "figures/rates.csv"])
def test_a_file_of_ours_that_the_user_has_edited_stays(name, tmp_path):
    write(tmp_path, 1)
    (tmp_path / name).write_bytes(edited := (tmp_path / name).read_bytes() + MINE)
    for value in (2, 3):
        with pytest.warns(UserWarning, match="so it stays"):
            write(tmp_path, value)
    assert (tmp_path / name).read_bytes() == edited
    assert len(names(tmp_path)) == 4


def test_the_files_of_a_report_without_digests_are_moved_aside_once(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "report.html").write_text(MARK)
    for name in ("rates.csv", "photo.png"):
        (tmp_path / "figures" / name).write_bytes(MINE)
    write_page(tmp_path / "report.html", "still training", "", [], None)
    write(tmp_path, 1), write(tmp_path, 2)
    assert rows(tmp_path / "figures/rates.csv") == [{"value": "2"}]
    assert names(tmp_path / "report-earlier") == {"report.html", "rates.csv"}
    assert (tmp_path / "report-earlier/rates.csv").read_bytes() == MINE
    assert (tmp_path / "figures/photo.png").read_bytes() == MINE


def test_a_replays_log_spares_a_file_that_shares_the_gifs_name(command, finished_run, tmp_path):
    (tmp_path / "incomes.csv").write_bytes(MINE)
    for _ in range(2):
        text = command("replay", finished_run, "--out", "incomes.gif", "--frames", 1)[1]
        assert "Log: incomes.new.csv" in text
    assert (tmp_path / "incomes.csv").read_bytes() == MINE


def test_a_figure_that_is_open_elsewhere_does_not_stop_the_report(tmp_path, monkeypatch):
    write(tmp_path, 1)
    lock(monkeypatch, "rates.csv")
    with pytest.warns(UserWarning, match="rates.csv is open in another program"):
        write(tmp_path, 2)
    assert rows(tmp_path / "figures/rates.new.csv") == [{"value": "2"}]


def test_metrics_that_are_open_elsewhere_do_not_end_the_run(finished_run, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        lock(patch, "metrics.csv")
        with pytest.warns(UserWarning, match="the new one is metrics.new.csv"):
            assert baselines.train(tiny(), tmp_path)["status"] == "finished"
    drawn = [r["value"] for r in rows(tmp_path / "figures/learning.csv") if r["kind"] == "score"]
    assert drawn == [row["score"] for row in rows(finished_run / "metrics.csv")]
    baselines.train(tiny(), tmp_path)
    assert [row["score"] for row in rows(tmp_path / "metrics.csv")] == drawn
    assert not (tmp_path / "metrics.new.csv").exists()

"""A study's SQLite file."""

from pathlib import PureWindowsPath

import optuna
import pytest

from baselines.tuning.database import Database, parse_url, sqlite_url


@pytest.mark.parametrize("name", ["lr{0.1}", "what?x", "a%3Fb 100% #é{"])
def test_the_database_lies_in_its_folder_whatever_that_is_called(name, tmp_path):
    (folder := tmp_path / name).mkdir()
    for n_studies in (1, 2):
        with Database(sqlite_url(folder / "study.db")).connected() as storage:
            optuna.create_study(storage=storage)
            assert len(storage.get_all_studies()) == n_studies
    assert list(tmp_path.iterdir()) == [folder]
    assert {file.name for file in folder.iterdir()} == {"study.db", "study.db.locks"}


def test_storage_may_name_a_sqlite_file(tmp_path):
    with Database(f"sqlite:///{tmp_path}/lr{{0.1}}.db").connected():
        assert (tmp_path / "lr{0.1}.db").stat().st_size


def test_a_study_on_a_network_drive_keeps_its_server():
    file = parse_url("file://server/share/my%20study/study.db").database
    assert PureWindowsPath(file) == PureWindowsPath(r"\\server\share\my study\study.db")

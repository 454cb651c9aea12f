import pytest

from baselines.reports import suite_report


@pytest.fixture
def no_page(monkeypatch):
    """Drawing takes longer than a small suite."""
    monkeypatch.setattr(suite_report, "write_page", lambda *_: None)


@pytest.fixture
def sections(monkeypatch):
    """The sections of the last report, which is not drawn."""
    last = []

    def keep(path, title, subtitle, written, *_):
        last[:] = written

    monkeypatch.setattr(suite_report, "write_page", keep)
    return last

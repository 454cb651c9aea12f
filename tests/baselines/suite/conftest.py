import pytest

from baselines.reports import suite_report


@pytest.fixture
def no_page(monkeypatch):
    """Drawing takes longer than a small suite."""
    monkeypatch.setattr(suite_report, "write_page", lambda *_: None)

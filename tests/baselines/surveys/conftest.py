import pytest

from baselines.surveys.survey import read_survey


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes under a name that says nothing of their kind, and reads them."""

    def save_and_read(content, weights="w", **options):
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_survey(tmp_path / "in", weights=weights, **options)

    return save_and_read

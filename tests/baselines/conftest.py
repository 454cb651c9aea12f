import sys
from types import SimpleNamespace

import pytest

from baselines import cli
from baselines.configs.loading import to_yaml
from baselines.runs import publishing
from baselines.runs.training import train
from tests.baselines.tiny import tiny


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes longer than a tiny run."""
    monkeypatch.setattr(publishing, "write_report", lambda *_, **__: None)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    train(tiny(), folder)
    return folder


@pytest.fixture
def config_file(tmp_path):
    def write(config, **sections):
        (tmp_path / "given.yaml").write_text(to_yaml(config.to_dict() | sections))
        return tmp_path / "given.yaml"

    return write


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `econ-env` in this process. Returns its exit code, and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "signal", SimpleNamespace(signal=lambda *_: None, SIGTERM=None))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["econ-env", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        return end.value.code, "".join(capsys.readouterr())

    return run

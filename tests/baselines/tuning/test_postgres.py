"""One study shared through a real PostgreSQL server, which these tests start."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import sqlalchemy

from baselines.tuning.database import Database, parse_url
from tests.baselines.tiny import contents, rows

PASSWORD = "hunter2-secret"
# The first host hangs in its third training, where the test kills it.
HOST = """
import pathlib, sys, time
from baselines import tune_schedule

out, storage, _ = sys.argv[1:]
calls = []

def train(schedule, seed):
    out, _, hangs = sys.argv[1:]  # as globals, these would make it another function on each host
    calls.append(1)
    with open("trained.log", "a") as log:
        print(out, schedule, seed, file=log)
    if len(calls) == int(hangs):
        pathlib.Path("hanging").touch()
        time.sleep(600)
    return schedule(0.2) + seed

tune_schedule(train, out, 6, storage=storage, search="random", n_seeds=2, n_verdict_seeds=2)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def postgres():
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no PostgreSQL server is installed")
    pg_ctl, port = Path(initdb).with_name("pg_ctl"), free_port()
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as home:

        def run(*command):
            subprocess.run(command, user=user, cwd=home, check=True, stdout=subprocess.DEVNULL)

        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
        run(initdb, "-D", "data", "-U", "tuner", "-A", "scram-sha-256", "--pwfile=password", "-N")
        options = f"-p {port} -h 127.0.0.1 -k {home} -F"
        run(pg_ctl, "-D", "data", "-o", options, "-l", "log", "-w", "start")
        try:
            yield f"postgresql://tuner:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run(pg_ctl, "-D", "data", "-m", "immediate", "stop")


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_two_hosts_share_a_study_and_one_is_killed(postgres, tmp_path):
    def host(out, hangs):
        return subprocess.Popen(
            [sys.executable, "-c", HOST, out, postgres, str(hangs)], cwd=tmp_path
        )

    def trainings():
        return [line.split(" ", 1) for line in (tmp_path / "trained.log").read_text().splitlines()]

    hosts = [host("a", hangs=3)]
    try:
        wait_until((tmp_path / "hanging").exists)
        hosts.append(host("b", hangs=0))
        wait_until(lambda: len(trainings()) == 12)  # all but the seed that is taken
        hosts[0].kill()
        assert hosts[1].wait(200) == 0
    finally:
        for each in hosts:
            each.kill()
            each.wait()
    searched = [job for _, job in trainings()[:13]]
    assert len(set(searched)) == 12
    assert searched[12] == searched[2], "the interrupted seed is trained again"
    assert [row["state"] for row in rows(tmp_path / "b/trials.csv")] == ["COMPLETE"] * 6
    assert len(rows(tmp_path / "b/curves.csv")) == 12 + 4
    assert not any(PASSWORD.encode() in data for data in contents(tmp_path).values())


def test_a_users_options_hold_beside_our_keepalives(postgres, monkeypatch):
    admin = sqlalchemy.create_engine(parse_url(postgres), poolclass=sqlalchemy.NullPool)

    def ask(engine, query):
        with engine.begin() as connection:
            return connection.scalars(sqlalchemy.text(query)).all()

    def keepalive_and_schemas(url):
        with Database(url).connected() as storage:
            tables = "SELECT schemaname FROM pg_tables WHERE tablename = 'studies' ORDER BY 1"
            return ask(storage.engine, "SHOW tcp_keepalives_idle") + ask(admin, tables)

    with admin.begin() as connection:
        connection.exec_driver_sql("CREATE SCHEMA mine; CREATE SCHEMA ours")
    monkeypatch.setenv("PGOPTIONS", "-c search_path=ours")
    assert keepalive_and_schemas(f"{postgres}?options=-csearch_path=mine") == ["30", "mine"]
    monkeypatch.setenv("PGOPTIONS", "-c search_path=ours -c tcp_keepalives_idle=77")
    assert keepalive_and_schemas(postgres) == ["77", "mine", "ours"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tuner:{password}@127.0.0.1:{port}/db",
        "postgresql://tuner@127.0.0.1:{port}/db?password={password}",
        "postgresql://tuner:x@{password}@127.0.0.1:{port}/db",
        "postgresql://tuner:{password}",
    ],
)
def test_an_unreachable_database_gets_one_line_without_the_password(url, command, tmp_path):
    storage = url.format(password=PASSWORD, port=free_port())
    code, text = command("tune", "ppo", "--out", "study", "--trials", 2, "--storage", storage)
    assert (code, text.count("\n"), PASSWORD in text) == (1, 1, False)
    assert "--storage" in text
    assert not list(tmp_path.iterdir())

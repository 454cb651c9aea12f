"""Where a study lives, SQLite or PostgreSQL, and locks that end with the process that holds them.

Such locks tell a dead worker from a slow one at once, where a heartbeat would need a grace period.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

import optuna
import sqlalchemy
from filelock import FileLock, Timeout
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

_URL_HELP = "--storage must look like postgresql://user:password@host:5432/database"
_FILE = "file://"
# The server then drops the locks of a host that has vanished within about a minute.
_KEEPALIVES = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"


class Database:
    def __init__(self, url: str) -> None:
        self._url = parse_url(url)
        self._held: dict[str, FileLock] = {}
        self._connection: Any = None

    @contextmanager
    def connected(self) -> Iterator[optuna.storages.RDBStorage]:
        """Within this block, any database error becomes one line that holds no password."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            engine = self._engine()
            if engine.name != "sqlite":
                self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
                self._connection.detach()  # so that closing it ends the session and its locks
            with self.exclusively("schema"):  # processes that start together would both create it
                # Optuna gets our connections and not our URL, whose braces and "?" it misreads.
                storage = optuna.storages.RDBStorage(
                    f"{self._url.drivername}://", {"pool": engine.pool}
                )
            try:
                yield storage
            finally:
                storage.remove_session()
                storage.engine.dispose()
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            raise ConnectionError(self._describe(error)) from None
        finally:
            for name in list(self._held):
                self.release(name)
            if self._connection is not None:
                self._connection.close()

    def acquire(self, name: str, wait: bool = False) -> bool:
        """Take a lock, unless another process has it."""
        if self._connection is not None:
            return (
                self._call("pg_advisory_lock" if wait else "pg_try_advisory_lock", name)
                is not False
            )
        lock = FileLock(Path(f"{self._url.database}.locks") / f"{_key(name):x}")
        try:
            lock.acquire(timeout=-1 if wait else 0, poll_interval=0.01)
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        if self._connection is not None:
            self._call("pg_advisory_unlock", name)
        else:
            self._held.pop(name).release()

    @contextmanager
    def exclusively(self, name: str) -> Iterator[None]:
        self.acquire(name, wait=True)
        try:
            yield
        finally:
            self.release(name)

    def _engine(self) -> sqlalchemy.Engine:
        if self._url.get_backend_name() == "sqlite":
            return sqlalchemy.create_engine(self._url, connect_args={"timeout": 60})
        # These arguments replace the URL's and the environment's, so they must carry those on.
        given = {key: values[-1] for key, values in self._url.normalized_query.items()}
        options = given.get("options", os.environ.get("PGOPTIONS", ""))
        timeout = given.get("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT", 10))
        arguments = {"options": f"{_KEEPALIVES} {options}", "connect_timeout": timeout}
        try:
            return sqlalchemy.create_engine(self._url, connect_args=arguments)
        except ImportError:
            raise ValueError(
                "PostgreSQL needs its driver: install econ-env's `postgres` extra"
            ) from None

    def _call(self, function: str, name: str) -> Any:
        key = sqlalchemy.literal(_key(name), sqlalchemy.BigInteger)
        return self._connection.scalar(sqlalchemy.select(getattr(sqlalchemy.func, function)(key)))

    def _describe(self, error: BaseException) -> str:
        url, cause = self._url, error.__cause__ or error
        text = str(getattr(cause, "orig", None) or cause).strip().partition("\n")[0]
        place = f"{url.host}:{url.port or 5432}/{url.database}" if url.host else url.database
        for secret in (url.password, *url.normalized_query.get("password", ())):
            text = text.replace(secret, "***") if secret else text
        return f"cannot use the database {place}: {text}. Check --storage and the server"


def parse_url(text: str) -> sqlalchemy.URL:
    """No error here repeats the text, which may hold a password."""
    if text.startswith(_FILE):
        place = text.removeprefix(_FILE)  # on a network drive, it starts with the server's name
        path = url2pathname(place if place.startswith("/") else f"//{place}")
        return sqlalchemy.URL.create("sqlite", database=path)
    try:
        url = sqlalchemy.make_url(text)
    except (ArgumentError, ValueError):
        raise ValueError(_URL_HELP) from None
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise ValueError(_URL_HELP)
    if "@" in f"{url.host}{url.database}":
        raise ValueError("write an @ in the --storage password as %40")
    return url.set(drivername="postgresql+psycopg")


def sqlite_url(file: Path) -> str:
    """A file URL, because SQLAlchemy 2.0 cannot write a path with a "?" as one of its own."""
    return file.resolve().as_uri()


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])

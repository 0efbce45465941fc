"""Empty databases on a throwaway server that `.ci/postgres` starts."""

import os
import subprocess
import uuid
from contextlib import contextmanager, suppress

import psutil
import psycopg
import pytest


def _own(variable):
    """Each of the test run's processes has a server to itself, since some tests freeze theirs."""
    process = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    return os.environ[variable].split()[process] if variable in os.environ else None


URL = _own("MIEN_TEST_POSTGRES")

needs_postgres = pytest.mark.skipif(not URL, reason="needs Postgres: run `.ci/postgres pytest`")
BACKENDS = ["sqlite", pytest.param("postgres", marks=needs_postgres)]


def new_database(backend="postgres", options=""):
    """Its URL, or None for SQLite in the data folder."""
    if backend == "sqlite":
        return None
    name = f"mien_{uuid.uuid4().hex}"
    with psycopg.connect(URL, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return f"{URL.rpartition('/')[0]}/{name}"


@contextmanager
def frozen(later=False):
    """SIGSTOP for all the server's processes: at once, or `later`, by calling what this yields."""
    with psycopg.connect(URL) as connection:
        server = psutil.Process(connection.info.backend_pid).parent()

    def signal_all(send):
        send(server)
        for child in server.children():
            with suppress(psutil.NoSuchProcess):
                send(child)

    try:
        if not later:
            signal_all(psutil.Process.suspend)
        yield lambda: signal_all(psutil.Process.suspend)
    finally:
        signal_all(psutil.Process.resume)


def pg_ctl(*arguments):
    subprocess.run([_own("MIEN_TEST_PG_CTL"), *arguments], check=True)

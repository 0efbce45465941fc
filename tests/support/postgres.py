"""Empty databases on the throwaway server that `.ci/postgres` starts."""

import os
import subprocess
import uuid

import psycopg
import pytest

URL = os.environ.get("MIEN_TEST_POSTGRES")

needs_postgres = pytest.mark.skipif(not URL, reason="needs Postgres: run `.ci/postgres pytest`")
BACKENDS = ["sqlite", pytest.param("postgres", marks=needs_postgres)]


def new_database(backend="postgres"):
    """Its URL, or None for SQLite in the data folder."""
    if backend == "sqlite":
        return None
    name = f"mien_{uuid.uuid4().hex}"
    with psycopg.connect(URL, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{URL.rpartition('/')[0]}/{name}"


def pg_ctl(*arguments):
    subprocess.run([os.environ["MIEN_TEST_PG_CTL"], *arguments], check=True)

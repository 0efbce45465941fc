"""Commands and starts that depend on what is installed, and where."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import mien_models
from mien_service.storage import templates
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.faces import photo
from tests.support.server import Server


def test_evaluate_measures_the_active_version_and_names_it(tmp_path):
    server = Server(tmp_path)
    server.run("models", "add", "paper")
    for person, index in ((0, 0), (0, 1)):
        (tmp_path / f"people/{person}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"people/{person}/{index}.pgm").write_bytes(photo(person, index))
    assert json.loads(server.run("evaluate", "people", "--json").stdout)["model"] == "paper-1"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that root cannot write")
def test_a_kernel_runs_with_nowhere_to_cache_it_and_the_log_says_what_to_set(tmp_path):
    package = Path(mien_models.__file__).parent
    skipped = shutil.ignore_patterns("shipped", "__pycache__")
    copy = shutil.copytree(package, tmp_path / package.name, ignore=skipped)
    for folder in (copy, copy / "numerics"):
        (folder / "__pycache__").touch()
    script = (
        "import numpy; from mien_models.numerics.linear import dots\n"
        "print(dots(numpy.ones((1, 3)), numpy.ones(3)))"
    )
    environment = {"HOME": "/proc/none", "PYTHONPATH": str(tmp_path), "PATH": os.defpath}
    command = [sys.executable, "-P", "-c", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, "NUMBA_CACHE_DIR" in done.stderr) == ("[3.]\n", True)


def test_a_subjects_templates_are_read_oldest_first(server, collection):
    enrolments = [ok(server.api(collection).enrol("Ada", photo(0, n))) for n in range(5)]
    with closing(Database(server.database)) as database, database.read() as connection:
        together = templates.of_subject(connection, "flexible-1", enrolments[0]["subject_id"])
        singly = [
            templates.of_face(connection, "flexible-1", each["accepted"][0]["face_id"])[0]
            for each in enrolments
        ]
    assert together == singly

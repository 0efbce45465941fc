"""After a worker's start, no job may wait for the compiler."""

import pickle
import subprocess
import sys
from contextlib import closing, suppress

from numba.core.event import install_recorder

from mien_models.matching.search import Search
from mien_service.errors import Invalid
from mien_service.inference import jobs
from mien_service.storage import versions
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.faces import blank, photo, scene


def loads_after_warm_up(assignment, work):
    from mien_service.inference.handler import JobHandler

    handler = JobHandler(assignment)
    with install_recorder("numba:compiler_lock") as recorder:
        for job in work:
            with suppress(Invalid):
                handler.do(job)
        made = handler.do(jobs.Derive(jobs.Upload("crop", photo(0)))).template
        handler.do(jobs.FindOutsiders([made] * 3, [made]))
        handler.do(jobs.Compare(jobs.Upload("image", photo(1)), [made] * 2, Search()))
    return len(recorder.buffer)


def test_no_job_compiles_or_loads_a_kernel(server, collection):
    ok(server.api(collection).enrol("Ada", photo(0), photo(0, 1)))
    ok(server.api(collection).enrol("Grace", photo(1)))
    with closing(Database(server.database)) as database, database.read() as connection:
        version = versions.in_state(versions.every(connection), "active")
    crowd = scene((1900, 1300), (photo(0), 40, 60, 5), (photo(2), 900, 200, 2), format="JPEG")
    search, work = Search(collection), []
    for data in (photo(0, 2), photo(3), crowd, blank()):
        for upload in (jobs.Upload("image", data), jobs.Upload("image", data, (46.0, 66.0))):
            work += [
                jobs.Identify(upload, search, 0, all_faces=True),
                jobs.Enrol(upload, search, 0),
                jobs.Analyse(upload),
                jobs.Overlay(upload),
                jobs.Reconstruct(upload, "coded"),
            ]
    order = pickle.dumps((jobs.Assignment(server.database, version, 2**20), work))
    command = [sys.executable, "-m", "tests.service.workers.test_warm_up"]
    assert subprocess.check_output(command, input=order).strip() == b"0"


if __name__ == "__main__":  # A fresh process: other tests would have loaded the kernels.
    print(loads_after_warm_up(*pickle.load(sys.stdin.buffer)))

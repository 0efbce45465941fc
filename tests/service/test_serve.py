import resource
import socket
import ssl
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import psutil
import pytest

from mien_service.storage.tables import matrices
from tests.support.api import ok, refusal
from tests.support.faces import photo, variant
from tests.support.postgres import new_database
from tests.support.server import Server, eventually


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_a_first_start_over_tls_makes_a_key_and_sigterm_drains(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mien -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)
    with Server(tmp_path, verify=trust, api_key=None, tls_cert=certificate, tls_key=key) as server:
        key_file, log = server.data_dir / "admin.key", server.log_file.read_text()
        secret = key_file.read_text().strip()
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        assert str(key_file) in log
        assert secret not in log
        assert "mien models add hybrid" in log
        (worker,) = server.workers()
        api, watcher = server.api(key=secret), server.api(key=secret)

        def slow_body():
            yield b'--b\r\nContent-Disposition: form-data; name="images"; filename="x"\r\n\r\n'
            eventually(lambda: 'hand{scope="enrol"} 1' in watcher.get("/metrics").text)
            server.process.terminate()
            worker.terminate()  # A service manager signals the whole group.
            eventually(lambda: "LISTEN" not in str(server.process.net_connections()))
            yield photo(0) + b"\r\n--b--\r\n"

        form = {"Content-Type": "multipart/form-data; boundary=b"}
        assert ok(api.post("/enrol?subject=Ada", headers=form, content=slow_body()))["accepted"]
        watcher.close(), api.close()
        assert server.process.wait(60) == 0
        assert has_ended(worker)


def test_kills_lose_nothing_and_leave_no_worker(tmp_path, backend):
    with Server(tmp_path, database_url=new_database(backend)) as server:
        server.workers()[0].kill()
        ok(server.api().enrol("Ada", photo(0)))
        fields = {"name": "Door", "require_live": False}
        door_key = ok(server.api().post("/keys", json=fields))["key"]
        (worker,) = server.workers()
        server.kill()
        eventually(lambda: has_ended(worker))
        server.environment["MIEN_API_KEY"] = door_key  # As in a shell that also runs a client.
        door = server.start().wait_until_ready().api(key=door_key)
        assert ok(door.identify(photo(0)))["subject"] == "Ada"
        assert refusal(door.get("/subjects")) == (403, "missing_scope")


def test_a_disk_that_takes_no_more_refuses_enrolments_but_answers_doors(server, collection):
    api = server.api(collection)
    ok(api.enrol("Ada", photo(0)))
    usual = server.process.rlimit(resource.RLIMIT_FSIZE)
    server.process.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        assert refusal(api.enrol("Grace", photo(1)))[0] == 503
        answer = ok(api.identify(photo(0)))
    finally:
        server.process.rlimit(resource.RLIMIT_FSIZE, usual)
    assert (answer["subject"], api.names()) == ("Ada", ["Ada"])
    assert ok(api.get(f"/identifications/{answer['id']}")) == answer
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda n: ok(api.enrol("Grace", variant(photo(1), n))), range(4)))


def test_a_corrupt_matrix_is_named_and_can_be_repaired(tmp_path):
    with Server(tmp_path) as server:
        api = server.api()
        ok(api.enrol("Ada", photo(0)))
        server.execute(
            matrices.update().where(matrices.c.name == "shape_model.anchors").values(data=b"?")
        )
        server.workers()[0].kill()
        eventually(lambda: "shape_model.anchors fails its checksum" in api.get("/readyz").text)
        assert refusal(api.identify(photo(0))) == (503, "corrupt_model")
        server.run("models", "add", "flexible")
        eventually(lambda: api.get("/readyz").is_success)
        assert ok(api.identify(photo(0)))["subject"] == "Ada"


def test_a_port_in_use_gets_a_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = Server(tmp_path, port=taken.getsockname()[1]).run("serve", check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "in use" in done.stderr


def test_a_first_start_that_finds_the_weights_serves_hybrid(tmp_path):
    if (package := find_spec("face_recognition_models")) is None:
        pytest.skip("needs dlib's weights, from the dev extra")
    with Server(tmp_path, weights_dir=Path(package.origin).parent / "models") as server:
        api = server.api()
        ok(api.enrol("Ada", photo(0), photo(0, 1)))
        answer = ok(api.identify(photo(0, 2), cues="embedding"))
        assert (answer["model"], answer["matches"][0]["subject"]) == ("hybrid-1", "Ada")
        states = {version["name"]: version["state"] for version in ok(api.get("/models"))["items"]}
        assert states == {"flexible-1": "standby", "hybrid-1": "active"}
        assert len(server.workers()) == 1


def test_the_http_process_loads_no_model_library(server):
    loaded = " ".join(region.path for region in server.process.memory_maps())
    assert [name for name in ("llvmlite", "cv2", "onnxruntime", "faiss") if name in loaded] == []

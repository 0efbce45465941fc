import bz2
import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mien_models.errors import ModelError
from mien_models.networks.weights import WEIGHTS, WeightFile, has_weights
from mien_service.errors import Unavailable
from mien_service.weights import fetch_weights

CONTENTS = {name: random.Random(name).randbytes(250_000) for name in ("a.dat", "b.dat")}
PACKED = {name: bz2.compress(data, 1) for name, data in CONTENTS.items()}
FILES = [WeightFile(n, len(d), hashlib.sha256(d).hexdigest()) for n, d in CONTENTS.items()]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2].removesuffix(".bz2")
        if not self.path.startswith("/moved/"):  # The publisher redirects too.
            self.server.asked.append(name)
            self.send_response(302)
            self.send_header("Location", f"/moved{self.path}")
            self.end_headers()
        elif (body := self.server.files[name]) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = dict(PACKED), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(folder, publisher):
    progress = []
    fetch_weights(folder, lambda *step: progress.append(step), publisher.url, FILES)
    return progress


def test_files_arrive_unpacked_with_rising_progress(tmp_path, publisher):
    progress = fetch(tmp_path / "new", publisher)
    assert {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()} == CONTENTS
    assert progress == sorted(progress)
    assert len(set(progress)) > len(FILES)
    assert progress[-1] == (500_000, 500_000)


def test_only_missing_and_damaged_files_are_fetched(tmp_path, publisher):
    (tmp_path / "a.dat.bz2").write_bytes(PACKED["a.dat"])
    (tmp_path / "b.dat").write_bytes(CONTENTS["b.dat"][:-1])
    fetch(tmp_path, publisher)
    assert publisher.asked == ["b.dat"]
    assert [file.read(tmp_path) for file in FILES] == list(CONTENTS.values())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        pytest.param(None, "answered 404", id="missing"),
        pytest.param(PACKED["a.dat"], "SHA-256", id="another file"),
        pytest.param(PACKED["b.dat"][:150_000], "SHA-256", id="cut short"),
        pytest.param(b"<html>Sign in to the network</html>", "Invalid data", id="a portal's page"),
        pytest.param(bz2.compress(bytes(5_000_000)), "larger", id="too large"),
    ],
)
def test_a_bad_download_names_its_cause_and_leaves_no_trace(tmp_path, publisher, body, cause):
    publisher.files["b.dat"] = body
    with pytest.raises(Unavailable, match=rf"b\.dat\.bz2 .*{cause}.*--weights"):
        fetch(tmp_path, publisher)
    assert [path.name for path in tmp_path.iterdir()] == ["a.dat"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        pytest.param("other.dat", CONTENTS["a.dat"], "neither a.dat nor", id="missing"),
        pytest.param("a.dat", CONTENTS["b.dat"], "SHA-256", id="another file"),
        pytest.param("a.dat.bz2", PACKED["a.dat"][:999], "cannot be read", id="cut short"),
        pytest.param("a.dat.bz2", CONTENTS["a.dat"], "cannot be read", id="not packed"),
    ],
)
def test_a_folder_with_a_bad_file_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ModelError, match=cause):
        FILES[0].read(tmp_path)


def test_a_folder_has_the_weights_once_all_three_are_there(tmp_path):
    for file, suffix in zip(WEIGHTS, ("", ".bz2", ""), strict=True):
        assert not has_weights(tmp_path)
        (tmp_path / f"{file.name}{suffix}").touch()
    assert has_weights(tmp_path)

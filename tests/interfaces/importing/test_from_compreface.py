"""Against a stand-in that follows CompreFace's "Rest API description"."""

import json
import math
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from mien_service.importing import compreface
from tests.support.faces import blank, photo

KEY = "00000000-0000-0000-0000-000000000002"


class Recognition(BaseHTTPRequestHandler):
    def do_GET(self):
        address, examples = urlsplit(self.path), self.server.examples
        route = address.path.removeprefix("/api/v1/recognition/").strip("/").split("/")
        if address.path == "/" or not address.path.startswith("/api/"):
            return self.answer(200, b"<html>CompreFace's own pages</html>")
        if self.headers["x-api-key"] != KEY:
            return self.answer(404, {"message": "Model with API Key not found", "code": 10})
        if route == ["subjects"]:
            return self.answer(200, {"subjects": self.server.subjects})
        if route == ["faces"]:
            query = dict(parse_qsl(address.query))
            page, size = int(query.get("page", 0)), int(query.get("size", 20))
            faces = [{"image_id": key, "subject": name} for key, (name, _) in examples.items()]
            totals = {"total_pages": math.ceil(len(faces) / size), "total_elements": len(faces)}
            listed = faces[page * size : (page + 1) * size]
            return self.answer(200, {"faces": listed, "page_number": page, **totals})
        if examples[route[1]][0] == self.server.fails_at:
            return self.answer(500, {"message": "Something went wrong", "code": 0})
        return self.answer(200, examples[route[1]][1])

    def answer(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def source(monkeypatch):
    monkeypatch.setattr(compreface, "PAGE_SIZE", 2)
    monkeypatch.setenv("COMPREFACE_API_KEY", KEY)
    photos = [("Ada", photo(0, 0)), ("a/b ü", photo(1)), ("Ada", photo(0, 1))]
    photos += [("Unsaved", b""), ("Wall", blank())]
    with ThreadingHTTPServer(("127.0.0.1", 0), Recognition) as stand_in:
        stand_in.examples = {str(uuid.uuid4()): example for example in photos}
        stand_in.subjects, stand_in.fails_at = ["Ada", "New", "a/b ü", "Unsaved", "Wall"], None
        stand_in.url = f"http://127.0.0.1:{stand_in.server_port}"
        threading.Thread(target=stand_in.serve_forever, args=[0.01]).start()
        yield stand_in
        stand_in.shutdown()


def test_a_copy_that_is_cut_off_resumes(mien, client, source):
    assert mien("import", "compreface", source.url, "--dry-run", "--json")["planned"] == 5
    assert list(client.subjects()) == []
    source.fails_at = "a/b ü"
    message = mien("import", "compreface", source.url, "--jobs", "1", exits=3)
    assert "Something went wrong" in message and "again to resume" in message

    source.fails_at = None
    report = mien("import", "compreface", f"{source.url}/api/v1/recognition", "--json", exits=1)
    assert (report["enrolled"], report["already_enrolled"]) == (3, 0)
    assert {one["subject"]: one["code"] for one in report["photos"] if one["code"]} == {
        "Unsaved": "unreadable",
        "Wall": "no_face",
    }
    assert {one.subject: one.photos for one in client.subjects()} == {
        "Ada": 2,
        "New": 0,
        "a/b ü": 1,
    }
    assert client.identify(photo(1)).subject == "a/b ü"


def test_a_wrong_key_or_address_names_the_cause(mien, source):
    command = ["import", "compreface"]
    assert "API Key not found" in mien(*command, source.url, "--compreface-key", "x", exits=3)
    assert "not as CompreFace does" in mien(*command, f"{source.url}/dashboard", exits=3)
    assert "http://" in mien(*command, "127.0.0.1:8000", exits=2)

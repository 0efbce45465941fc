"""The Compose stack's way in for CompreFace clients that know no HTTPS, through Caddy itself."""

import os
import shutil
import socket
from pathlib import Path

import psutil
import pytest

from tests.support.api import Api, ok
from tests.support.server import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.skipif(not shutil.which("caddy"), reason="needs caddy")
def test_only_comprefaces_routes_are_served(server, key_for, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The file's own global options and snippets, without its sites.
    shared = (DEPLOY / "Caddyfile").read_text().partition("\n{$MIEN_DOMAIN}")[0]
    shared = shared.replace("mien 8000", f"localhost {server.url.rpartition(':')[2]}")
    site = (DEPLOY / "plain-http.caddy").read_text()
    site = site.replace(":8000 {", f":{port} {{\nbind 127.0.0.1")
    (tmp_path / "Caddyfile").write_text(shared + site)
    homes = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    options = {"cwd": tmp_path, "env": os.environ | homes | {"MIEN_DOMAIN": "localhost"}}
    with (
        psutil.Popen(["caddy", "run"], **options) as caddy,
        Api(f"http://127.0.0.1:{port}", key_for("admin")) as api,
    ):
        try:
            eventually(lambda: any(one.laddr.port == port for one in caddy.net_connections()), 60)
            assert ok(api.get("/api/v1/recognition/subjects")) == {"subjects": []}
            for path in ("/subjects", "/api/v1/%2e%2e/%2e%2e/subjects"):
                refused = api.get(path)
                assert (refused.status_code, refused.json()["code"]) == (404, 36)
        finally:
            caddy.terminate()

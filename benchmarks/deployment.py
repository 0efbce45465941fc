"""The Dockerfile and docker-compose.yml, checked without a Docker engine.

    .ci/postgres python -m benchmarks.deployment

It validates the compose file, replays the Dockerfile's steps under a scratch folder, and runs two
replicas from the result, as the image's user, behind the Caddyfile. It needs root, Linux, and
`docker-compose` and `caddy` on the PATH. Container isolation and Docker's DNS are not exercised.
"""

import json
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO

import click
import httpx

from tests.support.api import Api, ok
from tests.support.faces import photo
from tests.support.postgres import new_database
from tests.support.server import START_SECONDS, eventually

SOURCE = Path(__file__).parent.parent
SECRETS = {"MIEN_API_KEY": "a-key-for-this-check", "POSTGRES_PASSWORD": "a-password"}


def check_compose() -> dict[str, str]:
    """Returns a replica's environment."""
    compose = ["docker-compose", "--env-file", os.devnull, "--profile", "cameras"]
    command = [*compose, "config", "--format", "json"]
    for given in ([], *([name] for name in SECRETS), SECRETS):
        environment = {"PATH": os.environ["PATH"], **{name: SECRETS[name] for name in given}}
        done = subprocess.run(command, cwd=SOURCE, env=environment, capture_output=True, text=True)
        assert (done.returncode == 0) == (given is SECRETS), f"With {given}: {done.stderr}"
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert services["proxy"]["healthcheck"]["test"][-1] == "http://127.0.0.1:9000"
    assert "MIEN_API_KEY" not in services["watch"]["environment"]
    return services["mien"]["environment"]


def replay_dockerfile(root: Path, python: str) -> dict:
    """Runs its steps with each absolute path moved under `root`, and returns what it declares."""
    (root / "bin").mkdir()
    (root / "bin/python").symlink_to(python)
    image = {"ENV": {"PATH": f"{root}/bin:{os.environ['PATH']}"}}
    for line in (SOURCE / "Dockerfile").read_text().splitlines():
        verb, _, rest = re.sub(r"/(opt|data|source)\b", rf"{root}/\1", line).partition(" ")
        if verb in ("ENV", "ARG"):
            pairs = shlex.split(rest.replace("$PATH", image["ENV"]["PATH"]))
            image["ENV"] |= dict(pair.split("=", 1) for pair in pairs)
        elif verb == "WORKDIR":
            image[verb] = Path(rest)
            image[verb].mkdir(exist_ok=True)
        elif verb == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            subprocess.run(
                ["cp", "-r", *sources, image["WORKDIR"] / target], cwd=SOURCE, check=True
            )
        elif verb == "RUN":
            environment = os.environ | image["ENV"]
            subprocess.run(
                rest,
                shell=True,
                cwd=image["WORKDIR"],
                env=environment,
                check=True,
                stdout=subprocess.DEVNULL,
            )
        elif verb in ("CMD", "HEALTHCHECK"):
            image[verb] = json.loads(rest[rest.index("[") :])
        elif verb == "USER":
            image[verb] = dict(zip(("user", "group"), map(int, rest.split(":")), strict=True))
    shutil.rmtree(root / "source")
    return image


@contextmanager
def proxy(
    root: Path, replicas: list[int], log: IO[str], domain: str = "localhost"
) -> Iterator[tuple[Api, str]]:
    """Caddy, finding the replicas by port. Gives a client, and the address of its health check."""
    port, check = free_port(), f"127.0.0.1:{free_port()}"
    sources = "".join(f"a localhost {each} {{\nversions ipv4\n}}\n" for each in replicas)
    caddyfile = (SOURCE / "deploy/Caddyfile").read_text().replace("127.0.0.1:9000", check)
    caddyfile = caddyfile.replace(
        "admin off", f"admin off\ndefault_bind 127.0.0.1\nhttps_port {port}"
    )
    caddyfile, found = re.subn(
        r"dynamic a mien [^}]*}", f"dynamic multi {{\n{sources}}}", caddyfile
    )
    assert found == 1
    (root / "Caddyfile").write_text(caddyfile)
    homes = {"XDG_DATA_HOME": str(root), "XDG_CONFIG_HOME": str(root)}
    environment = os.environ | homes | {"MIEN_DOMAIN": domain}
    with subprocess.Popen(["caddy", "run"], cwd=root, env=environment, stderr=log) as caddy:
        try:
            authority = root / "caddy/pki/authorities/local/root.crt"
            eventually(authority.exists)
            trust = ssl.create_default_context(cafile=authority)
            # Behind Docker's address translation, Caddy is not at the address that it serves.
            host, trust.check_hostname = (
                ("localhost", True) if domain == "localhost" else ("127.0.0.1", False)
            )
            with Api(f"https://{host}:{port}", SECRETS["MIEN_API_KEY"], verify=trust) as api:
                api.headers["Host"] = domain
                eventually(lambda: answers(api))
                yield api, f"http://{check}"
        finally:
            caddy.terminate()


class StandIn(BaseHTTPRequestHandler):
    """A replica that answers with the body's size, and with 503 on its server's `failing` paths."""

    def do_GET(self) -> None:
        size = str(len(self.rfile.read(int(self.headers.get("Content-Length", 0))))).encode()
        self.send_response(503 if self.path in self.server.failing else 200)
        self.send_header("X-Replica", self.server.server_port)
        self.send_header("Content-Length", len(size))
        self.end_headers()
        self.wfile.write(size)

    do_POST = do_GET

    def log_message(self, *_) -> None:
        pass


def check_failover(root: Path, log: IO[str]) -> None:
    """A replica that is not ready gets no requests. One that is only overloaded stays in use."""
    with ExitStack() as stack:
        replicas = [ThreadingHTTPServer(("127.0.0.1", 0), StandIn) for _ in range(2)]
        for replica in replicas:
            replica.failing = {"/enrol"}
            threading.Thread(target=stack.enter_context(replica).serve_forever).start()
            stack.callback(replica.shutdown)
        ports = [replica.server_port for replica in replicas]
        api, check = stack.enter_context(proxy(root, ports, log, domain="127.0.0.2"))

        def in_use(path: str, status: int) -> set[int]:
            for _ in replicas:
                httpx.get(check, trust_env=False)
            replies = [api.post(path, content=b"photo") for _ in range(40)]
            assert {(reply.status_code, reply.text) for reply in replies} == {(status, "5")}
            return {int(reply.headers["X-Replica"]) for reply in replies}

        assert in_use("/enrol", 503) == in_use("/identify", 200) == set(ports)
        replicas[0].failing = {"/readyz", "/identify"}
        assert in_use("/identify", 200) == {ports[1]}
        replicas[1].failing = {"/readyz", "/identify"}
        assert in_use("/identify", 503) == set(ports)
        assert in_use("/subjects", 200) == set(ports)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(api: Api) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/readyz").is_success
    return False


@click.command(help=__doc__)
@click.option("--python", default="/usr/bin/python3", help="One that any user may run.")
def main(python: str) -> None:
    settings = check_compose() | {
        "MIEN_DATABASE_URL": new_database(),
        "MIEN_HOST": "127.0.0.1",
        "MIEN_OFFLINE": "1",
    }
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:

        def start(command: list, **options) -> subprocess.Popen:
            process = stack.enter_context(subprocess.Popen(command, stderr=log, **options))
            stack.callback(process.terminate)
            return process

        root = Path(scratch)
        root.chmod(0o755)
        log = stack.enter_context((root / "log").open("a"))
        key_file = root / "encryption.key"
        key_file.write_bytes(os.urandom(32))
        settings["MIEN_ENCRYPTION_KEY_FILE"] = str(key_file)
        check_failover(root, log)
        image = replay_dockerfile(root, python)
        ports = [free_port() for _ in range(2)]
        replicas = []
        for each in ports:
            inside = {"env": image["ENV"] | settings | {"MIEN_PORT": str(each)}, **image["USER"]}
            replicas.append(start(image["CMD"], cwd=image["WORKDIR"], **inside))
            probe = {"args": image["HEALTHCHECK"], "capture_output": True, **inside}
            eventually(lambda probe=probe: subprocess.run(**probe).returncode == 0, START_SECONDS)

        with proxy(root, ports, log) as (api, _):
            ok(api.enrol("Ada", photo(0)))
            replicas[0].terminate()
            assert replicas[0].wait() == 0
            eventually(lambda: ok(api.identify(photo(0)))["subject"] == "Ada")
            assert all(ok(api.identify(photo(0)))["subject"] == "Ada" for _ in range(20))
            replicas[1].terminate()
            replicas[1].wait()
            assert api.get("/subjects?subject=Ada").status_code >= 502
        assert not re.search(f"Ada|{SECRETS['MIEN_API_KEY']}", (root / "log").read_text())
        size = sum(file.stat().st_size for file in (root / "opt").rglob("*") if file.is_file())
    click.echo(f"The deployment works. The image adds {size / 1e6:.0f} MB to its base.")


if __name__ == "__main__":
    main()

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
from contextlib import ExitStack, suppress
from pathlib import Path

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
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    for given in ([], *([name] for name in SECRETS), SECRETS):
        environment = {"PATH": os.environ["PATH"], **{name: SECRETS[name] for name in given}}
        done = subprocess.run(command, cwd=SOURCE, env=environment, capture_output=True, text=True)
        assert (done.returncode == 0) == (given is SECRETS), f"With {given}: {done.stderr}"
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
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


def proxy_configuration(root: Path, port: int, replicas: list[int]) -> Path:
    """The Caddyfile, with the replicas' ports in place of the name that Docker would resolve."""
    command = ["caddy", "adapt", "--config", SOURCE / "deploy/Caddyfile"]
    environment = os.environ | {"MIEN_DOMAIN": f"localhost:{port}"}
    configuration = json.loads(subprocess.check_output(command, env=environment))
    (server,) = configuration["apps"]["http"]["servers"].values()
    server["listen"] = [f"127.0.0.1:{port}"]
    proxy = server["routes"][0]["handle"][0]["routes"][0]["handle"][-1]
    assert proxy.pop("dynamic_upstreams")["name"] == "mien"
    proxy["upstreams"] = [{"dial": f"127.0.0.1:{each}"} for each in replicas]
    (root / "caddy.json").write_text(json.dumps(configuration))
    return root / "caddy.json"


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
    settings = check_compose() | {"MIEN_DATABASE_URL": new_database(), "MIEN_HOST": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:

        def start(command: list, **options) -> subprocess.Popen:
            process = stack.enter_context(subprocess.Popen(command, stderr=log, **options))
            stack.callback(process.terminate)
            return process

        root = Path(scratch)
        root.chmod(0o755)
        log = stack.enter_context((root / "log").open("a"))
        image = replay_dockerfile(root, python)
        port, *ports = (free_port() for _ in range(3))
        replicas = []
        for each in ports:
            inside = {"env": image["ENV"] | settings | {"MIEN_PORT": str(each)}, **image["USER"]}
            replicas.append(start(image["CMD"], cwd=image["WORKDIR"], **inside))
            probe = {"args": image["HEALTHCHECK"], "capture_output": True, **inside}
            eventually(lambda probe=probe: subprocess.run(**probe).returncode == 0, START_SECONDS)

        homes = {"XDG_DATA_HOME": scratch, "XDG_CONFIG_HOME": scratch}
        start(
            ["caddy", "run", "--config", proxy_configuration(root, port, ports)],
            env=os.environ | homes,
        )
        authority = root / "caddy/pki/authorities/local/root.crt"
        eventually(authority.exists)
        trust = ssl.create_default_context(cafile=authority)
        with Api(f"https://localhost:{port}", SECRETS["MIEN_API_KEY"], verify=trust) as api:
            eventually(lambda: answers(api))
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

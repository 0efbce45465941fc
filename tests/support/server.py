"""`mien serve` as a real process."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil

from mien_service.storage.database import Database
from tests.support.api import Api

MIEN = Path(sys.executable).with_name("mien")
KEY = "an-administrator's-key-for-tests"
START_SECONDS = 900
"""The very first start compiles the model."""


def eventually(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


class Server:
    """`settings` become `MIEN_` variables. Entering it starts it and waits until it is ready."""

    program = MIEN

    def __init__(self, folder, *, verify=True, **settings):
        self.folder = Path(folder)
        self.data_dir = settings.get("data_dir") or self.folder / "data"
        self.temp_dir = self.folder / "temp"
        self.log_file = self.folder / "log"
        self.temp_dir.mkdir(parents=True, exist_ok=True)
        settings = {"port": 0, "offline": 1, "api_key": KEY, "data_dir": self.data_dir, **settings}
        self.key = settings["api_key"]
        self.database = settings.get("database_url") or f"sqlite:///{self.data_dir}/mien.db"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("MIEN_")},
            **{
                f"MIEN_{name.upper()}": str(value)
                for name, value in settings.items()
                if value is not None
            },
            "TMPDIR": str(self.temp_dir),
        }
        self.verify = verify
        self.process = None
        self.url = None
        self._clients = []

    def __enter__(self):
        try:
            return self.start().wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.url = None
        with self.log_file.open("w") as log:
            self.process = psutil.Popen(
                [self.program, "serve"],
                env=self.environment,
                stdout=log,
                stderr=log,
                cwd=self.folder,
            )
        return self

    def wait_until_listening(self):
        def announced():
            assert self.process.poll() is None, self.log_file.read_text()
            return next((line["url"] for line in self.log() if "url" in line), None)

        self.url = self.url or eventually(announced, START_SECONDS)
        return self

    def wait_until_ready(self):
        def ready():
            response = api.get("/readyz")
            hopeless = response.json().get("code") in ("worker_failed", "corrupt_model")
            assert not hopeless, self.log_file.read_text()
            return response.is_success

        with self.wait_until_listening().api() as api:
            eventually(ready, START_SECONDS)
        return self

    def api(self, collection=None, key=None):
        """A client, with the administrator's key unless another is given."""
        client = Api(self.url, self.key if key is None else key, collection, verify=self.verify)
        self._clients.append(client)
        return client

    def run(self, *arguments, check=True):
        """A `mien` command in the server's own environment."""
        environment = {**self.environment, "MIEN_URL": self.url or ""}
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=environment, cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done

    def execute(self, statement):
        """Change the database behind the server's back."""
        with closing(Database(self.database)) as database, database.write() as connection:
            connection.execute(statement)

    def log(self):
        lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def workers(self):
        return self.process.children()

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
        return self._reap()

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
        return self._reap()

    def _reap(self):
        while self._clients:
            self._clients.pop().close()
        return self.process.wait(60)

"""Schemathesis over the OpenAPI document of a throwaway server: no 500, no undocumented reply.

python -m benchmarks.fuzz_api [--examples 100] [--postgres]
"""

import subprocess
import tempfile

import click

from tests.support.api import ok
from tests.support.faces import photo
from tests.support.postgres import new_database
from tests.support.server import MIEN, Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
)


@click.command(help=__doc__)
@click.option("--examples", default=100, help="For each route.")
@click.option("--postgres", is_flag=True, help="Run it under .ci/postgres.")
def main(examples: int, postgres: bool) -> None:
    database = new_database() if postgres else None
    with tempfile.TemporaryDirectory() as folder, Server(folder, database_url=database) as server:
        ok(server.api().enrol("Ada", photo(0)))
        ok(server.api().identify(photo(0, 1)))
        options = {
            "--header": f"X-API-Key: {server.key}",
            "--checks": ",".join(CHECKS),
            "--max-examples": examples,
            "--phases": "examples,coverage,fuzzing",
            "--request-timeout": 30,
            "--seed": 0,
            # The service would connect to whatever hosts the fuzzer makes up.
            "--exclude-operation-id-regex": "^add_(webhook|broker)$",
        }
        command = [MIEN.with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += [f"{name}={value}" for name, value in options.items()]
        failed = subprocess.run(command, cwd=folder, check=False).returncode
        faults = [line for line in server.log() if line["level"] == "error"]
    if failed or faults:
        raise click.ClickException(f"The fuzz failed. First errors in the log: {faults[:3]}")


if __name__ == "__main__":
    main()

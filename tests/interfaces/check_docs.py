"""Runs the manual's examples and follows its links: `pytest tests/interfaces/check_docs.py`.

A page's `sh` and `python` blocks run in order, as one script, beside a new and empty service.
A block that cannot run there has `<!-- not run: why -->` on the line above; the commands, options,
make targets and scripts that it names must still exist. It needs bash, curl and jq.
"""

import io
import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from PIL import Image

from mien_service.cli import main
from mien_service.client import DEFAULT_URL
from tests.support.faces import photo, saved
from tests.support.server import MIEN, Server

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
SHOWN_ONLY = {"text", "json", "toml", "yaml", "csv"}
PRELUDE = 'set -ex -o pipefail\ncurl() { command curl -sS --fail-with-body "$@"; }\n'

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def sample_files():
    """What the examples may refer to."""
    photos = {"door.jpg": (2, 3), "stranger.jpg": (5, 0)}
    for name, person in {"Ada": 2, "Grace": 1, "Alan": 3}.items():
        for number in (1, 2, 3):
            photos[f"{name.lower()}-{number}.jpg"] = (person, number - 1)
            photos[f"people/{name}/{number}.jpg"] = (person, number - 1)
    for name, which in photos.items():
        yield name, saved(Image.open(io.BytesIO(photo(*which))), "JPEG", quality=95)
    yield "staff.csv", b"subject,image,label\nGrace,grace-1.jpg,Grace Hopper\n"


@each_page
def test_the_examples_run(page, tmp_path):
    script = ""
    for not_run, language, code in BLOCK.findall(page.read_text()):
        if not not_run and language not in SHOWN_ONLY:
            assert language in ("sh", "python"), f"Give this block a known language:\n{code}"
            script += code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON\n"
    if not script:
        pytest.skip("the page has no example to run")
    for name, data in sample_files():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with Server(tmp_path, api_key=None, data_dir=tmp_path / "mien-data") as server:
        environment = server.environment | {
            "MIEN_URL": server.url,
            "MIEN_API_KEY": (tmp_path / "mien-data/admin.key").read_text().strip(),
            "PATH": f"{MIEN.parent}{os.pathsep}{os.environ['PATH']}",
        }
        command = ["bash", "-c", PRELUDE + script.replace(DEFAULT_URL, server.url)]
        subprocess.run(command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, check=True)


@each_page
def test_what_is_not_run_exists(page):
    blocks = BLOCK.findall(page.read_text())
    shell = "".join(code for not_run, language, code in blocks if not_run and language == "sh")
    shell = shell.replace("\\\n", " ")
    for arguments in re.findall(r"(?:^|[\s/(])(?:mien +)+([a-z][^|>&)#\n]*)", shell):
        command, words = main, shlex.split(arguments)
        while isinstance(command, click.Group) and words:
            command = command.commands[words.pop(0)]
        context = click.Context(command)
        command.make_parser(context).parse_args(words)
    for target in re.findall(r"\bmake +([\w-]+)", shell):
        assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE), target
    for script in re.findall(r"\bpython3? +(\S+\.py)", shell):
        assert (ROOT / script).is_file(), script


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_links_and_pictures_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text())
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text()))
    assert {str(page.relative_to(ROOT)) for page in PAGES} - linked == {"README.md"}

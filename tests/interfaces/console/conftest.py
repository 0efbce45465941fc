"""Real Chromium, whose webcam shows Ada. A page fails its test by any error or outside request."""

import io
import shutil

import pytest
from PIL import Image

from tests.support.faces import photo, saved, scene


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    frame = Image.open(io.BytesIO(scene((640, 480), (photo(0), 230, 120, 2)))).convert("RGB")
    (video := tmp_path_factory.mktemp("webcam") / "ada.mjpeg").write_bytes(saved(frame, "JPEG"))
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(browser):
    faults = []

    def note_message(message):
        if message.type == "error" and "the server responded with a status" not in message.text:
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(30_000)
        page.on("pageerror", faults.append)
        page.on("console", note_message)
        page.on("request", note_request)
        yield page
    assert faults == []


@pytest.fixture
def visit(page, server, key_for):
    """Signs in, by default as an administrator of the test's collection, and opens a view."""

    def open_view(view, key=None, url=server.url):
        page.goto(f"{url}/#{view}")
        page.get_by_label("API key").fill(key or key_for("admin"))
        page.keyboard.press("Enter")

    return open_view

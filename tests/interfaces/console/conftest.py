"""Real Chromium in Los Angeles. A page fails its test by any error or outside request."""

import shutil

import pytest

from tests.support.api import ok
from tests.support.faces import photo, scene

ZONE = "America/Los_Angeles"


@pytest.fixture(scope="package")
def webcam_file(tmp_path_factory):
    return tmp_path_factory.mktemp("webcam") / "webcam.mjpeg"


@pytest.fixture
def webcam(webcam_file):
    """Sets the photos that the camera shows, for two seconds each, when it is next opened."""

    def show(*photos, zoom=2):
        frames = [scene((640, 480), (each, 230, 120, zoom), format="JPEG") for each in photos]
        webcam_file.unlink(missing_ok=True)  # An open camera goes on with the old file.
        webcam_file.write_bytes(b"".join(frame * 60 for frame in frames))

    return show


@pytest.fixture(scope="package")
def browser(webcam_file):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    webcam_file.write_bytes(scene((640, 480), format="JPEG"))
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={webcam_file}",
    ]
    playwright.expect.set_options(timeout=120_000)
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
        is_reply = message.text.startswith("Failed to load resource")
        if message.type == "error" and not is_reply:
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(request.url)

    place = {"timezone_id": ZONE, "locale": "en-GB", "viewport": {"width": 1280, "height": 800}}
    with browser.new_context(permissions=["camera"], **place) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("console", note_message)
        page.on("request", note_request)
        yield page
    assert faults == []


@pytest.fixture
def visit(page, server, key_for):
    """Signs in, by default as an administrator of the test's collection, and opens a screen."""

    def open_screen(screen, key=None, url=server.url):
        page.goto(f"{url}/#{screen}")
        page.get_by_label("API key").fill(key or key_for("admin"))
        page.keyboard.press("Enter")

    return open_screen


@pytest.fixture
def door(server, key_for):
    """Shows a photo at the door of that name."""

    def show(name, image):
        key = key_for("identify", name=name, require_live=False)
        return server.api(key=key).identify(image)

    return show


@pytest.fixture
def admin(server, collection):
    return server.api(collection)


@pytest.fixture
def ada(admin):
    """The path of Ada, who has two photos."""
    return f"subjects/{ok(admin.enrol('Ada', photo(0, 0), photo(0, 1)))['subject_id']}"

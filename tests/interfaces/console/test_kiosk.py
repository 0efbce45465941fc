"""The kiosk, in a Chromium whose camera plays a file."""

import io
import re
import shutil

import pytest
from PIL import Image

from tests.support.api import ok
from tests.support.faces import photo, saved, scene
from tests.support.server import Server, eventually

ADA = (photo(0, 4), 230, 120, 2)
NAME = "<b>Ada</b> Lovelace"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return tmp_path_factory.mktemp("kiosk") / "film.mjpeg"


@pytest.fixture(scope="module")
def tablet(browser, film):
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    film.write_bytes(frame())
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    with browser.browser_type.launch(executable_path=chromium, args=flags) as launched:
        yield launched


@pytest.fixture
def kiosk(tablet, film):
    """Opens the page with these photos in view. The camera reads its file anew at each start."""
    faults = []

    def opened(address, *placed):
        page.goto("about:blank")
        film.with_suffix(".new").write_bytes(frame(*placed))
        film.with_suffix(".new").replace(film)
        page.goto(address)
        return page

    with tablet.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield opened
    assert faults == []


def frame(*placed):
    return saved(
        Image.open(io.BytesIO(scene((640, 480), *placed))).convert("RGB"), "JPEG", quality=92
    )


def door_of(api, collection):
    """Enrols Ada and Grace."""
    ok(api.enrol("Ada", *(photo(0, index) for index in range(5)), label=NAME))
    ok(api.enrol("Grace", *(photo(1, index) for index in range(5))))
    return ok(api.post("/keys", json={"name": "Front door", "collection": collection}))


def test_it_greets_once_and_carries_on_after_a_restart(kiosk, expect, tmp_path, collection):
    with Server(tmp_path) as server:
        door = door_of(server.api(collection), collection)
        ok(server.api().put(f"/collections/{collection}", json={"cooldown_seconds": 3600}))
        page = kiosk(f"{server.url}/kiosk#key={door['key']}", ADA)
        status = page.get_by_role("status")
        expect(status).to_contain_text(f"Welcome{NAME}")
        assert page.url == f"{server.url}/kiosk"

        server.kill()
        expect(status).to_contain_text("not available")
        expect(status).not_to_contain_text("Ada")
        server.environment["MIEN_PORT"] = server.url.rpartition(":")[2]
        server.start().wait_until_ready()
        expect(status).to_contain_text(f"already checked in{NAME}")
        arrivals = ok(server.api(collection).get("/arrivals"))["items"]
        assert [(one["subject"], one["door"]) for one in arrivals] == [("Ada", "Front door")]


def test_only_the_nearest_face_is_named(kiosk, expect, server, collection):
    api = server.api(collection)
    address = f"{server.url}/kiosk#key={door_of(api, collection)['key']}"
    page = kiosk(address, (photo(5), 60, 100, 2.6), (photo(1, 4), 400, 130, 1.8))
    page.evaluate("""() => {
        window.shown = "";
        const note = () => (shown += document.body.textContent);
        new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
    }""")
    expect(page.get_by_role("status")).to_contain_text("Not recognised")
    assert eventually(lambda: ok(api.get("/arrivals"))["items"])[0]["subject"] == "Grace"
    assert not re.search("Ada|Grace", page.evaluate("shown + document.body.textContent"))


def test_it_guides_and_outlasts_a_lost_network(kiosk, expect, server, collection):
    door = door_of(server.api(collection), collection)
    page = kiosk(f"{server.url}/kiosk#key={door['key']}", (photo(5), 290, 200, 0.7))
    expect(page.get_by_role("status")).to_contain_text("closer")

    page = kiosk(f"{server.url}/kiosk")
    status = page.get_by_role("status")
    expect(status).to_contain_text("Look at the camera")
    page.context.set_offline(True)
    page.evaluate("document.querySelector('video').srcObject.getTracks()[0].stop()")
    expect(status).to_contain_text("not available")
    page.context.set_offline(False)
    expect(status).to_contain_text("Look at the camera")


def test_it_keeps_only_a_doors_key(kiosk, expect, server, collection):
    api = server.api()
    door = ok(api.post("/keys", json={"name": "Side door", "collection": collection}))
    page = kiosk(f"{server.url}/kiosk")
    for key, shown in [(server.key, "not a door"), (door["key"], "Look at the camera")]:
        assert page.evaluate("localStorage.length") == 0
        page.get_by_label("Door key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("body")).to_contain_text(shown)

    assert api.delete(f"/keys/{door['id']}").is_success
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    assert page.evaluate("localStorage.length") == 0

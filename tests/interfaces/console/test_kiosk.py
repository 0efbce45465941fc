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


def door_of(api, collection, require_live=False):
    """Enrols Ada and Grace."""
    ok(api.enrol("Ada", *(photo(0, index) for index in range(5)), label=NAME))
    ok(api.enrol("Grace", *(photo(1, index) for index in range(5))))
    fields = {"name": "Front door", "collection": collection, "require_live": require_live}
    return ok(api.post("/keys", json=fields))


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
    mark, view = page.get_by_text("Checked in"), page.viewport_size
    assert mark.bounding_box()["x"] < view["width"] / 2  # As in a mirror.
    assert not re.search("Ada|Grace", page.evaluate("shown + document.body.textContent"))


def test_it_prompts_in_words_and_a_picture(kiosk, expect, server, collection):
    door = door_of(server.api(collection), collection, require_live=True)
    ahead = photo(0, 0), *ADA[1:]
    status = kiosk(f"{server.url}/kiosk#key={door['key']}", ahead).get_by_role("status")
    expect(status).to_contain_text(re.compile("(Turn|Open|Close) your .*If you cannot, keep still"))
    expect(status.locator("svg")).to_be_visible()


def test_it_follows_its_door_and_sends_a_refused_member_to_the_desk(
    kiosk, expect, server, collection
):
    api = server.api(collection)
    door = door_of(api, collection)
    page = kiosk(f"{server.url}/kiosk#key={door['key']}", ADA)
    expect(page.get_by_role("status")).to_contain_text("Welcome")
    change = {"name": "East door", "allow": [{"group": "cleaners"}]}
    ok(api.patch(f"/doors/{door['door_id']}", json=change))
    expect(page.get_by_role("status")).to_contain_text("see the front desk")
    expect(page.get_by_text("East door")).to_be_visible()


def test_it_says_what_is_wrong_with_its_address(kiosk, expect, server, collection):
    door = ok(server.api().post("/keys", json={"name": "Side door", "collection": collection}))
    page = kiosk(f"{server.url}/kiosk?collection=other#key={door['key']}")
    expect(page.get_by_role("status")).to_contain_text(
        re.compile("not set up correctly.*collection")
    )


@pytest.mark.parametrize("size", [(1280, 800), (800, 1280), (390, 844), (844, 390)], ids=str)
def test_a_face_that_fills_the_oval_is_not_too_close(kiosk, expect, server, collection, size):
    door = ok(server.api().post("/keys", json={"name": "Side door", "collection": collection}))
    page = kiosk(f"{server.url}/kiosk#key={door['key']}")
    page.set_viewport_size({"width": size[0], "height": size[1]})
    expect(page.get_by_role("status")).to_contain_text("Look at the camera")
    oval, view = (page.locator(part).bounding_box() for part in (".guide", "video"))
    zoom = max(view["width"] / 640, view["height"] / 480)
    assert 0.3 < oval["width"] / zoom / 480 < 0.46 and oval["height"] < view["height"]


def test_it_asks_for_a_tap_where_the_screen_needs_one(kiosk, expect, server, collection):
    door = ok(server.api().post("/keys", json={"name": "Side door", "collection": collection}))
    page = kiosk("about:blank")
    page.add_init_script("""WakeLock.prototype.request = async () => {
        if (window.event?.type !== "click") throw new DOMException("", "NotAllowedError");
        return { released: false };
    }""")
    page.goto(f"{server.url}/kiosk#key={door['key']}")
    expect(hint := page.get_by_text("Tap once")).to_be_visible()
    hint.click()
    expect(hint).to_be_hidden()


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
    link = f"{server.url}/kiosk#key={door['key']}"
    for key, shown in [(server.key, "not a door"), (link, "Look at the camera")]:
        assert page.evaluate("localStorage.length") == 0
        page.get_by_label("Door key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("body")).to_contain_text(shown)

    assert api.delete(f"/keys/{door['id']}").is_success
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    assert page.evaluate("localStorage.length") == 0

"""Doors and settings, on a server of their own, which is restarted."""

import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from mien_service.storage.tables import faces, templates
from tests.interfaces.console.steps import (
    choose,
    dialog,
    fill,
    follow,
    names,
    png,
    press,
    rows,
    tab_to,
)
from tests.support.api import ok, refusal
from tests.support.faces import blank, photo
from tests.support.server import Server, eventually


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("console")) as running:
        yield running


@pytest.fixture
def receiver():
    """The address of a webhook's receiver, and the bodies that it has had."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/", bodies
        listening.shutdown()


def test_a_door_by_keyboard_alone(page, visit, expect, server):
    visit("arrivals", server.key)
    for role, name in [("link", "Doors"), ("button", "Add a door")]:
        tab_to(page, page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Name")).to_be_focused()
    page.keyboard.type("Side\n")
    set_up = dialog(page, "Set up Side")
    expect(set_up).to_contain_text("no liveness check")
    secret = set_up.get_by_label("Key", exact=True).input_value()
    expect(set_up.get_by_label("Link for a tablet")).to_have_value(
        f"{server.url}/kiosk#key={secret}"
    )
    key = ok(server.api(key=secret).get("/keys/self"))
    assert (key["is_door"], key["require_live"], key["collection"]) == (True, True, "default")
    page.keyboard.press("Escape")
    tab_to(page, page.get_by_role("button", name="Revoke the key Side"))
    page.keyboard.press("Enter")
    expect(dialog(page, "Revoke Side?").get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(rows(page).filter(has_text="Side").last).to_contain_text("Revoked")
    assert refusal(server.api(key=secret).get("/keys/self")) == (401, "unknown_key")


def test_collections_ask_before_anything_is_lost(page, visit, expect, server, collection, ada):
    visit("collections", server.key)
    press(page, f"Edit {collection}")
    fill(page, {"Days to keep arrivals": "7"})
    press(page, "Save")
    press(dialog(page, f"Delete the older records of {collection}?"), "Cancel")
    press(dialog(page, f"Settings of {collection}"), "Cancel")
    assert ok(server.api().get(f"/collections/{collection}"))["keep_arrivals_days"] == 90
    press(page, f"Erase {collection}")
    expect(page.get_by_role("dialog")).to_contain_text("It holds 1 person. ")
    for typed in ("yes", collection):
        assert server.api(collection).names() == ["Ada"]
        fill(page, {"Type its name": typed})
        press(page, "Erase")
    expect(page.locator(".toast")).to_have_text(f"{collection} was erased.")
    assert server.api(collection).names() == []


def test_a_broker_that_cannot_be_reached(page, visit, expect, server):
    visit("events", server.key)
    press(page, "Add a broker")
    fill(page, {"Address": "ftp://127.0.0.1"})
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("mqtt://")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        fill(page, {"Address": f"mqtt://127.0.0.1:{unheard.getsockname()[1]}"})
        page.get_by_label("Name", exact=True).fill("Home")
        press(page, "Add")
        press(page, "Test Home")
        expect(page.locator(".toast")).to_contain_text("The test did not reach Home")
        press(page, "Remove Home")
        press(dialog(page, "Remove Home?"), "Remove")
        expect(rows(page.get_by_role("region", name="MQTT"))).to_have_count(0)
    assert ok(server.api().get("/mqtt"))["items"] == []


def test_switching_model_versions(page, visit, expect, server, admin, ada):
    visit("models", server.key)
    first, second = (page.get_by_role("article", name=name) for name in ("flexible-1", "paper-1"))
    press(page, "Add a version")
    page.get_by_role("dialog").get_by_label("Version").select_option("paper")
    press(page, "Add")
    expect(dialog(page, "Switch to paper-1?")).to_contain_text("lets nobody in")
    press(dialog(page, "Switch to paper-1?"), "Switch")
    expect(second.locator(".badge")).to_have_text("active")
    grace = ok(admin.enrol("Grace", photo(1)))
    of_grace = faces.c.subject_id == grace["subject_id"]
    server.execute(faces.update().where(of_grace).values(crop=blank()))
    server.execute(templates.delete().where(templates.c.version == "flexible-1"))
    press(page, "Roll back to flexible-1")
    press(dialog(page, "Roll back to flexible-1?"), "Switch")
    expect(first.get_by_text("can read no photo of Grace")).to_be_visible()
    expect(first.locator(".badge")).to_have_text("standby")
    ok(admin.delete(f"/subjects/{grace['subject_id']}"))
    press(first, "Activate")
    press(dialog(page, "Switch to flexible-1?"), "Switch")
    expect(first.locator(".badge")).to_have_text("active")
    press(second, "Retire")
    press(dialog(page, "Retire paper-1?"), "Retire")
    expect(second.locator(".badge")).to_have_text("retired")


def test_a_days_work_survives_a_restart(page, visit, expect, server, receiver):
    address, bodies = receiver
    visit("collections", server.key)
    press(page, "Add a collection")
    fill(page.get_by_role("dialog"), {"Name": "Gym"})
    press(page, "Add")
    press(page, "Edit Gym")
    fill(page, {"one stranger in": "2000"})
    press(page, "Save")
    expect(rows(page).filter(has_text="Gym")).to_contain_text("1 in 2,000")
    page.get_by_role("combobox", name="Collection").select_option("Gym")

    follow(page, "Events")
    press(page, "Add a webhook")
    fill(page, {"Address": address})
    press(page, "Add")
    expect(page.get_by_role("textbox", name="Secret")).to_have_value(re.compile("^whsec_"))
    press(page, "Done")
    press(page, f"Test {address}")
    expect(page.locator(".toast")).to_contain_text("The test reached")
    assert len(bodies) == 1

    follow(page, "Enrol")
    choose(page, png(0), png(0, 1))
    fill(page, {"Name or staff number": "Ada"})
    press(page, "Enrol")
    follow(page.get_by_role("note"), "Ada")
    expect(page.locator("h2.name")).to_have_text("Ada")
    fill(page, {"Display name": "Countess"})
    press(page, "Save")
    expect(page.locator("h2.name")).to_have_text("Countess")

    follow(page, "Doors")
    press(page, "Add a door")
    fill(page.get_by_role("dialog"), {"Name": "Front"})
    page.get_by_label("Require a live face").uncheck()
    press(page, "Add")
    secret = page.get_by_label("Key", exact=True).input_value()
    press(page, "Done")
    press(page, "Edit Front")
    fill(page.get_by_role("dialog"), {"Name": "Lobby"})
    press(page, "Save")
    expect(rows(page).filter(has_text="Lobby").first).to_contain_text("Never")

    follow(page, "Activity")
    expect(page.get_by_text("Nobody has arrived yet")).to_be_visible()
    server.environment["MIEN_PORT"] = str(httpx.URL(server.url).port)
    server.stop()
    expect(page.locator(".outage")).to_contain_text("Mien is not answering")
    server.start().wait_until_ready()
    assert ok(server.api(key=secret).identify(photo(0, 1)))["label"] == "Countess"
    expect(names(page)).to_have_text(["Countess"])
    expect(rows(page)).to_contain_text(["Lobby"])
    expect(page.locator(".outage")).to_be_hidden()

    follow(page, "Settings")
    expect(rows(page).filter(has_text="Gym")).to_contain_text("1 in 2,000")
    follow(page, "Events")
    eventually(lambda: len(bodies) == 2)
    press(page, f"Deliveries {address}")
    expect(rows(page.get_by_role("dialog"))).to_contain_text(["arrival", "Delivered"])
    page.keyboard.press("Escape")
    follow(page, "Audit log")
    expect(page.get_by_role("cell", name="enrolled").first).to_be_visible()

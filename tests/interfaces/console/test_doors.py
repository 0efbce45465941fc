"""A site with three doors, from an empty start."""

from datetime import UTC, datetime, timedelta

import pytest

from mien_service.storage.tables import arrivals
from tests.interfaces.console.conftest import ZONE
from tests.interfaces.console.steps import choose, dialog, fill, follow, names, png, press, rows
from tests.support.api import ok
from tests.support.faces import photo
from tests.support.server import Server

PEOPLE = {"Ada": (0, "staff, IT"), "Grace": (1, "cleaners")}
DESK = "Please see the front desk"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("doors")) as running:
        yield running


def zone_where_it_is(hour):
    """The sign in such a name is the opposite of the offset's."""
    return f"Etc/GMT{(datetime.now(UTC).hour - hour + 12) % 24 - 12:+}"


def set_zone(page, zone):
    follow(page, "Settings")
    press(page, "Edit default")
    fill(page, {"Time zone": zone})
    press(page, "Save")
    rows(page).filter(has_text=zone).wait_for()


def add_door(page, name, direction, *rules):
    """Returns the link for its tablet."""
    press(page, "Add a door")
    form = dialog(page, "Add a door")
    fill(form, {"Name": name})
    form.get_by_label("Direction").select_option(label=direction)
    for number, fields in enumerate(rules):
        form.get_by_label("Who may pass").select_option(label="Only some groups")
        if number:
            press(form, "Add another group")
        for label, text in fields.items():
            form.get_by_role("group", name="Rule").last.get_by_label(label, exact=True).fill(text)
    form.get_by_label("Require a live face").uncheck()
    press(form, "Add")
    link = page.get_by_label("Link for a tablet").input_value()
    press(page, "Done")
    return link


def test_a_night_and_a_morning(page, visit, expect, server, webcam):
    def come(name, door, answer):
        webcam(photo(PEOPLE[name][0], 2))
        page.goto(tablets[door])
        expect(page.get_by_role("status")).to_contain_text(answer)
        assert (name in page.get_by_role("status").inner_text()) == (answer != DESK)
        page.goto(f"{server.url}/#arrivals")

    visit("doors", server.key)
    press(page, f"Use {ZONE}")
    expect(page.locator(".toast")).to_contain_text(ZONE)
    night = {"Group": "cleaners", "From": "22:00", "Until": "06:00"}
    tablets = {
        "Front": add_door(page, "Front", "Way in", {"Group": "staff"}, night),
        "Server room": add_door(page, "Server room", "None", {"Group": "it"}),
        "Exit": add_door(page, "Exit", "Way out"),
    }
    front = rows(page.get_by_role("region", name="Doors")).filter(has_text="Front")
    expect(front).to_contain_text("cleaners, from 22:00 until 06:00 the next day Nobody is in this")
    for name, (person, groups) in PEOPLE.items():
        follow(page, "Enrol")
        choose(page, *(png(person, index) for index in range(3)))
        fill(page, {"Name or staff number": name, "Groups": groups})
        press(page, "Enrol")
        page.get_by_role("note").get_by_role("link", name=name).wait_for()

    set_zone(page, zone_where_it_is(22))
    come("Ada", "Front", "Ada")
    come("Ada", "Server room", "Ada")
    come("Grace", "Front", "Grace")
    come("Grace", "Server room", DESK)
    come("Ada", "Exit", "Ada")
    follow(page, "Roll call")
    expect(names(page)).to_have_text(["Grace"])

    # Eight hours pass.
    earlier = arrivals.c.created_at.op("-")(datetime.fromtimestamp(8 * 3600, UTC))
    server.execute(arrivals.update().values(created_at=earlier))
    set_zone(page, zone_where_it_is(6))
    come("Grace", "Exit", "Grace")
    come("Grace", "Front", DESK)
    follow(page, "Roll call")
    expect(page.get_by_text("Nobody is recorded as inside")).to_be_visible()
    follow(page, "Attendance")
    fill(page, {"From": f"{datetime.now(UTC) - timedelta(days=3):%Y-%m-%d}"})
    expect(rows(page).filter(has_text="Grace").locator("[data-title=Hours]")).to_contain_text("8.0")

    follow(page, "Failed attempts")
    expect(rows(page)).to_contain_text(["Front", "Server room"])
    expect(rows(page)).to_contain_text(["Not allowed"] * 2)
    follow(rows(page), "Grace")
    why = rows(page.get_by_role("region", name="Doors"))
    expect(why).to_contain_text(
        ["admits everybody", "admits only the group cleaners from 22:00", "not in the group it"]
    )
    page.get_by_label("Disabled").check()
    press(page, "Save")
    expect(why).to_contain_text(["They are disabled"] * 3)
    come("Grace", "Exit", DESK)
    follow(page, "Failed attempts")
    expect(rows(page).first).to_contain_text("Disabled")


def test_rules_and_keys_are_edited_without_loss(page, visit, expect, server, admin, collection):
    rules = [{"group": "<b>it</b>", "days": ["mon", "tue", "wed"], "from": "08:00"}]
    hall, porch = (
        ok(admin.post("/doors", json={"name": n, "allow": rules})) for n in ("Hall", "Porch")
    )
    key = ok(admin.post("/keys", json={"name": "Cameras", "door_id": hall["id"]}))
    visit("doors", server.key)
    expect(rows(page).filter(has_text="Porch")).to_contain_text("<b>it</b>, Mon to Wed from 08:00")
    press(page, "Edit Hall")
    fill(page.get_by_role("dialog"), {"Name": "porch"})
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("called Porch already")
    fill(page.get_by_role("dialog"), {"Name": "Lobby"})
    page.get_by_label("Tue").uncheck()
    press(page, "Save")
    expect(rows(page).filter(has_text="Lobby").first).to_contain_text("Mon and Wed from 08:00")
    for wanted, shown in ((True, "Lobby and 1 more"), (False, "Lobby")):
        press(page, "Edit the key Cameras")
        page.get_by_role("dialog").locator("details").evaluate("part => (part.open = true)")
        page.get_by_role("dialog").get_by_label("Porch").set_checked(wanted)
        fill(page, {"Last day": "2090-06-30"})
        press(page, "Save")
        expect(rows(page).filter(has_text="Cameras").locator("[data-title=Door]")).to_have_text(
            shown
        )
    assert ok(server.api(key=key["key"]).get("/keys/self"))["expires_at"] == "2090-07-01T07:00:00Z"
    press(page, "Remove Porch")
    press(dialog(page, "Remove Porch?"), "Remove")
    expect(page.locator(".toast")).to_have_text("Porch was removed.")
    assert admin.get(f"/doors/{porch['id']}").status_code == 404

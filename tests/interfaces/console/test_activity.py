import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.interfaces.console.steps import (
    HOSTILE_NAME,
    dialog,
    dimmed,
    fill,
    follow,
    names,
    press,
    rows,
)
from tests.support.api import ok
from tests.support.faces import blank, photo
from tests.support.receivers import Receiver

SITE_ZONE = "Asia/Tokyo"


@pytest.fixture(autouse=True)
def far_from_the_browser(admin, collection):
    ok(admin.put(f"/collections/{collection}", json={"time_zone": SITE_ZONE}))


def test_arrivals_appear_as_they_happen_in_local_time(page, visit, expect, admin, staff, door):
    door("Front", photo(0))
    visit("arrivals")
    [arrival] = ok(admin.get("/arrivals"))["items"]
    local = datetime.fromisoformat(arrival["created_at"]).astimezone(ZoneInfo(SITE_ZONE))
    expect(rows(page)).to_contain_text([f"{local:%H:%M}Front"])
    page.get_by_role("link", name="Ada").focus()
    door(HOSTILE_NAME, photo(1))
    expect(names(page)).to_have_text(["Grace", "Ada"])
    expect(rows(page).first).to_contain_text(HOSTILE_NAME)
    expect(page.get_by_role("link", name="Ada")).to_be_focused()
    page.get_by_label("Door").select_option("Front")
    expect(names(page)).to_have_text(["Ada"])
    fill(page, {"Person": "gra"})
    expect(page.get_by_text("No arrival fits these filters")).to_be_visible()
    page.get_by_label("Door").select_option("")
    page.get_by_label("Person").focus()
    press(page, "Grace")
    expect(names(page)).to_have_text(["Grace"])
    follow(page, "Grace")
    page.get_by_role("region", name="Details").wait_for()
    page.go_back()
    expect(page.get_by_label("Person")).to_have_value("Grace")
    expect(names(page)).to_have_text(["Grace"])


def test_attendance_begins_on_the_collections_day(page, visit, expect):
    page.clock.set_fixed_time(datetime.fromisoformat("2031-03-04T20:00Z"))
    visit("attendance")
    expect(page.get_by_label("From")).to_have_value("2031-03-05")


def test_attendance_as_a_table_and_a_file(page, visit, expect, key_for, staff, door):
    for name, person in [("Front", 0), ("Back", 0), ("Front", 1)]:
        door(name, photo(person))
    visit("attendance", key_for("arrivals"))
    expect(page.locator(".sections a")).to_have_text(["Activity"])
    fill(page, {"From": "2020-01-01"})
    expect(names(page)).to_have_text(["Ada", "Grace"])
    with page.expect_download() as download:
        press(page, "Download CSV")
    table = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [(row["subject"], row["arrivals"]) for row in table] == [("Ada", "2"), ("Grace", "1")]
    expect(page.get_by_role("note")).to_contain_text("cannot count hours")
    expect(page.locator("td[data-title=Hours]")).to_have_text(["", ""])
    fill(page, {"Person": "GRA"})
    expect(names(page)).to_have_text(["Grace"])
    fill(page, {"To": "2020-01-31"})
    expect(page.get_by_text("Nobody arrived in this period")).to_be_visible()
    fill(page, {"To": "2019-06-30"})
    expect(page.get_by_role("alert")).to_contain_text("The period ends before it begins.")


def test_a_night_shift_is_completed_and_the_roll_call_follows(page, visit, expect, admin):
    day = datetime.now(ZoneInfo(SITE_ZONE)).date() - timedelta(days=5)
    for name in ("Zoë", "Bob"):
        ok(admin.post("/subjects", json={"subject": name}))
    entry = {"subject": "Bob", "direction": "in", "time": f"{day}T22:00", "reason": "Book"}
    ok(admin.post("/arrivals", json=entry))
    visit("presence")
    press(page, "Add an entry")
    fill(dialog(page, "Add an entry"), {"Reason": "A visitor", "Who": "zo"})
    press(page, "Zoë")
    press(page, "Add")
    expect(names(page)).to_have_text(["Zoë", "Bob"])
    expect(page.locator(".roll-summary")).to_contain_text("1 person inside, and 1 more")
    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.get_by_role("checkbox")).to_have_count(2)
    page.emulate_media(media="screen")
    follow(page, "Attendance")
    fill(page, {"From": str(day), "To": str(day)})
    expect(rows(page)).to_contain_text(["22:00 \N{EN DASH} No exit"])
    press(page, "Add the exit for Bob")
    fill(dialog(page, "Add an entry"), {"When": f"{day + timedelta(1)}T06:15", "Reason": "Said so"})
    press(page, "Add")
    expect(rows(page)).to_contain_text(["22:00 \N{EN DASH} 06:15 next day8.25"])
    follow(page, "Arrivals")
    press(page, "Strike Zoë")
    fill(page, {"Reason": "Never came"})
    press(page, "Strike")
    expect(rows(page).first).to_contain_text("Struck: Never came")
    follow(page, "Roll call")
    expect(page.get_by_text("Nobody is recorded as inside")).to_be_visible()


def test_a_target_is_edited_and_its_deliveries_stay_current(page, visit, expect, server):
    api = server.api()
    with Receiver() as receiver:
        fields = {"url": f"{receiver.url}o", "name": "Typo", "events": "spoof"}
        path = f"/webhooks/{ok(api.post('/webhooks', json=fields))['id']}"
        visit("events", server.key)
        press(page, "Edit Typo")
        fill(dialog(page, "Edit Typo"), {"Address": receiver.url, "Name": "Mended"})
        page.get_by_label("refusals of known people").check()
        press(page, "Save")
        expect(rows(page).filter(has_text="Mended")).to_contain_text("known people and spoofs")
        press(page, "Deliveries Mended")
        expect(page.get_by_text("Nothing has been sent yet")).to_be_visible()
        ok(api.post(f"{path}/test"))
        expect(rows(dialog(page, "Deliveries to Mended"))).to_contain_text(["Delivered"])
        ok(api.delete(path))
    assert [call.path for call in receiver.calls] == ["/hook"]


def test_a_refused_number_is_told_its_limit(page, visit, admin, collection):
    problem = admin.put(f"/collections/{collection}", json={"keep_arrivals_days": 9999}).json()
    visit("arrivals")
    explain = (
        "async (problem) => (await import('/console/words.js')).explain(problem, () => 'Days')"
    )
    assert page.evaluate(explain, problem) == "“Days” must be at most 3660."


def test_failed_attempts_lead_to_the_persons_page(page, visit, expect, admin, collection, door):
    ok(admin.enrol("Ada", dimmed(photo(0, 1))))
    ok(admin.put(f"/collections/{collection}", json={"max_fpir": 1e-12}))
    admin.identify(photo(1))
    door("Front", blank())
    door("Front", photo(0, 4))
    visit("attempts")
    expect(rows(page).locator(".badge")).to_have_text(["Not recognised", "No face seen"])
    follow(page, "Ada")
    attempts = page.get_by_role("region", name="Failed attempts")
    expect(rows(attempts)).to_contain_text([" of 12.0"])
    expect(attempts.get_by_role("note")).to_contain_text("Add photos of them")
    expect(page.locator(".verdict .badge")).to_have_text(["Dark"])
    follow(page, "Add photos")
    expect(page.get_by_label("Name or staff number")).to_have_value("Ada")

import csv
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.interfaces.console.conftest import ZONE
from tests.interfaces.console.steps import HOSTILE_NAME, dimmed, fill, follow, names, press, rows
from tests.support.api import ok
from tests.support.faces import blank, photo


def test_arrivals_appear_as_they_happen_in_local_time(page, visit, expect, admin, staff, door):
    door("Front", photo(0))
    visit("arrivals")
    [arrival] = ok(admin.get("/arrivals"))["items"]
    local = datetime.fromisoformat(arrival["created_at"]).astimezone(ZoneInfo(ZONE))
    expect(rows(page)).to_contain_text([f"{local:%H:%M}Front"])
    page.get_by_role("link", name="Ada").focus()
    door(HOSTILE_NAME, photo(1))
    expect(names(page)).to_have_text(["Grace", "Ada"])
    expect(rows(page).first).to_contain_text(HOSTILE_NAME)
    expect(page.get_by_role("link", name="Ada")).to_be_focused()
    page.get_by_label("Door").select_option("Front")
    expect(names(page)).to_have_text(["Ada"])
    fill(page, {"Person": "gra"})
    press(page, "Grace")
    expect(page.get_by_text("No arrival fits these filters")).to_be_visible()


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
    fill(page, {"To": "2020-01-31"})
    expect(page.get_by_text("Nobody arrived in this period")).to_be_visible()


def test_failed_attempts_lead_to_the_persons_page(page, visit, expect, admin, collection, door):
    ok(admin.enrol("Ada", dimmed(photo(0, 1))))
    ok(admin.put(f"/collections/{collection}", json={"max_fpir": 1e-12}))
    admin.identify(photo(1))
    door("Front", blank())
    door("Front", photo(0, 3))
    visit("attempts")
    expect(rows(page).locator(".badge")).to_have_text(["Not recognised", "No face seen"])
    follow(page, "Ada")
    attempts = page.get_by_role("region", name="Failed attempts")
    expect(rows(attempts)).to_contain_text([" of 12.0"])
    expect(attempts.get_by_role("note")).to_contain_text("Add photos of them")
    expect(page.locator(".verdict .badge")).to_have_text(["Dark"])
    follow(page, "Add photos")
    expect(page.get_by_label("Name or staff number")).to_have_value("Ada")

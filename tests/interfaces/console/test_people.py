import zipfile
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.interfaces.console.steps import HOSTILE_NAME, dialog, fill, follow, names, press, sent
from tests.support.api import ok
from tests.support.faces import photo


def test_the_list_is_by_name_with_a_total_and_searches_any_script(page, visit, expect, admin):
    for name in ["Ольга", "Zoe", "Émile", *(f"Visitor {n:02}" for n in range(50))]:
        ok(admin.post("/subjects", json={"subject": name}))
    visit("subjects")
    expect(page.get_by_text("53 people")).to_be_visible()
    expect(names(page).first).to_have_text("Émile")
    press(page, "Show more")
    expect(names(page)).to_have_count(53)
    for typed, found in [("emile", "Émile"), ("ольга", "Ольга")]:
        fill(page, {"Search": typed})
        expect(names(page)).to_have_text([found])
    ok(admin.delete(f"/subjects/{ok(admin.get('/subjects'))['items'][0]['subject_id']}"))
    follow(page, "Ольга")
    expect(page.get_by_text("This person is no longer here")).to_be_in_viewport()


def test_a_save_sends_only_what_was_changed(page, visit, expect, admin, ada):
    ok(
        admin.patch(
            f"/{ada}", json={"consent": "Signed\r\non paper", "expires_at": "2090-01-01T10:30"}
        )
    )
    visit(ada)
    saves = sent(page, "PATCH", ada)
    fill(page, {"Display name": HOSTILE_NAME})
    ok(admin.patch(f"/{ada}", json={"disabled": True}))
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("h2.name")).to_have_text(HOSTILE_NAME)
    assert [save.post_data_json for save in saves] == [{"label": HOSTILE_NAME}]
    expect(page.get_by_label("Disabled")).to_be_checked()
    expect(page.get_by_text("This person is disabled")).to_be_visible()
    expect(page.get_by_label("Consent note")).to_have_value("Signed\non paper")


def test_dates_are_days_of_the_collection(page, visit, expect, client, ada):
    client.doors.set_time_zone("Asia/Tokyo")
    visit(ada)
    fill(page, {"First day": "2090-03-02", "Last day": "2090-03-01", "Erase on": "2090-03-10"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("The last day cannot be before the first.")
    fill(page, {"Last day": "2090-03-05"})
    press(page, "Save")
    press(dialog(page, "Erase Ada on 10 Mar 2090?"), "Set the date")
    expect(page.locator("header .badge")).to_have_text(
        ["Starts 2 Mar 2090", "Until 5 Mar 2090", "Erased on 10 Mar 2090"]
    )
    expect(page.get_by_label("Last day").first).to_have_value("2090-03-05")
    stored = client.subject("Ada")
    midnights = [datetime(2090, 3, day, tzinfo=ZoneInfo("Asia/Tokyo")) for day in (2, 6, 10)]
    assert [stored.valid_from, stored.valid_until, stored.expires_at] == midnights


def test_exporting_renaming_and_erasing(page, visit, expect, admin, ada):
    ok(admin.post("/subjects", json={"subject": "Grace"}))
    visit(ada)
    expect(page.get_by_alt_text("Stored face")).to_have_count(2)
    with page.expect_download() as download:
        press(page, "Export")
    assert zipfile.is_zipfile(download.value.path())
    press(page, "Erase photo 2")
    press(dialog(page, "Erase photo 2 of Ada?"), "Erase")
    expect(page.get_by_alt_text("Stored face")).to_have_count(1)
    fill(page, {"Name or staff number": "Grace"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Somebody else has this name already")
    for answer in ("Cancel", "Erase"):
        assert ok(admin.get(f"/{ada}"))["photos"] == 1
        page.get_by_role("button", name="Erase", exact=True).dblclick()
        press(dialog(page, "Erase Ada?"), answer)
    expect(names(page)).to_have_text(["Grace"])


def test_merging_a_likely_duplicate(page, visit, expect, admin, client, ada):
    ok(admin.enrol("A. Lovelace", photo(0, 2)))
    ok(admin.enrol("Grace", photo(1)))
    visit("duplicates")
    expect(names(page)).to_have_text(["Ada", "A. Lovelace"])
    press(page, "Keep Ada")
    press(dialog(page, "Merge A. Lovelace into Ada?"), "Merge")
    expect(page.get_by_text("Nobody seems to be enrolled twice")).to_be_visible()
    assert (admin.names(), client.subject("Ada").photos) == (["Ada", "Grace"], 3)


def test_merging_two_different_faces_asks_again(page, visit, expect, admin, ada):
    ok(admin.enrol("Grace", photo(1, 0), photo(1, 1)))
    visit(ada)
    press(page, "Merge…")
    fill(page, {"Merge into": "gra"})
    for step in ("Grace", "Continue", "Merge"):
        press(page.get_by_role("dialog"), step)
    expect(page.get_by_role("dialog")).to_contain_text("two different people")
    assert admin.names() == ["Ada", "Grace"]
    press(page, "Merge all the same")
    expect(page.locator("h2.name")).to_have_text("Grace")
    assert admin.names() == ["Grace"]


def test_a_merge_warns_of_an_ended_record_and_renews_the_counts(page, visit, expect, admin, ada):
    ok(admin.enrol("Ada 2", photo(0, 0), groups="staff"))
    ok(admin.enrol("Ada 3", photo(0, 0), photo(0, 2)))
    ok(admin.patch(f"/{ada}", json={"valid_until": "2020-01-31", "expires_at": "2090-01-01"}))
    visit("duplicates")
    pair = page.get_by_role("listitem").filter(has_text="Ada 3")
    pair.get_by_role("button", name="Keep Ada", exact=True).click()
    question = dialog(page, "Merge Ada 3 into Ada?")
    expect(question).to_contain_text("ended on 31 Jan 2020, so no door will let them in")
    expect(question).to_contain_text("erased on 1 Jan 2090")
    press(question, "Merge")
    expect(page.locator(".candidate")).to_contain_text(["3 photos", "1 photo"])

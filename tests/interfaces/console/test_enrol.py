import pytest

from tests.interfaces.console.steps import (
    ADAS_NOSE,
    HOSTILE_NAME,
    PAIR,
    choose,
    click_pixel,
    dialog,
    dimmed,
    fill,
    follow,
    png,
    press,
)
from tests.interfaces.photos import portrait, turned
from tests.support.api import ok
from tests.support.faces import blank, photo

NAME = "Name or staff number"
NOTE_TRACK = """addEventListener("playing", ({ target }) => {
    [window.track] = target.srcObject.getTracks();
}, true)"""


def test_dropped_photos_are_judged_before_anything_is_stored(page, visit, expect, admin, client):
    visit("enrol")
    drop = """(zone, images) => {
        const dataTransfer = new DataTransfer();
        const files = images.map((data, n) => new File([new Uint8Array(data)], `${n}.png`));
        files.forEach((file) => dataTransfer.items.add(file));
        zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.locator(".source").evaluate(drop, [list(data) for data in (png(0, 1), blank(), PAIR, b"")])
    verdicts = page.locator(".verdict .badge")
    expect(verdicts).to_have_text(["Good", "No face", "Several faces", "Damaged file"])
    click_pixel(page, page.locator(".tile").nth(2).get_by_role("application"), ADAS_NOSE)
    expect(verdicts.nth(2)).to_have_text("Good")
    assert admin.names() == []
    fill(page, {NAME: "Ada"})
    press(page, "Enrol")
    expect(page.get_by_role("note")).to_contain_text("Ada is enrolled, with 2 photos")
    expect(page.get_by_role("note")).to_contain_text("1.png was left out")
    assert client.subject("Ada").photos == 2


def test_nothing_of_one_person_is_stored_on_the_next(page, visit, expect, client):
    visit("enrol")
    for person, fields in enumerate(
        [{NAME: "Ada", "Display name": "Countess", "Consent note": "Signed"}, {NAME: "Grace"}]
    ):
        choose(page, png(person))
        fill(page, fields)
        page.get_by_role("button", name="Enrol", exact=True).dblclick()
        expect(page.get_by_role("note")).to_contain_text(f"{fields[NAME]} is enrolled")
    assert (client.subject("Ada").label, client.subject("Ada").consent) == ("Countess", "Signed")
    assert (client.subject("Grace").label, client.subject("Grace").consent) == (None, None)


def test_a_name_in_use_is_told_and_can_be_corrected(page, visit, expect, key_for, admin, ada):
    ok(admin.patch(f"/{ada}", json={"disabled": True}))
    visit("enrol", key_for("enrol"))
    fill(page, {NAME: "ada"})
    expect(page.get_by_role("note")).to_have_text(
        "Ada is already enrolled, with 2 photos. DisabledAdd the photos to them"
    )
    press(page, "Add the photos to them")
    choose(page, png(1))
    press(page, "Enrol")
    expect(page.get_by_role("alert")).to_contain_text("does not look like their other photos")
    fill(page, {NAME: "Grace"})
    press(page, "Enrol")
    expect(page.get_by_role("note")).to_contain_text("Grace is enrolled")
    choose(page, png(0, 2))
    fill(page, {NAME: "Ada"})
    press(page, "Enrol")
    expect(page.locator(".notice.warn", has_text="No door recognises them")).to_be_visible()


def test_the_webcam_takes_three_poses_by_itself(page, visit, expect, client, webcam):
    webcam(photo(0, 0), photo(0, 1), photo(0, 3))
    page.add_init_script(NOTE_TRACK)
    visit("enrol")
    press(page, "Webcam")
    expect(page.locator(".verdict")).to_have_text(["Good"] * 3)
    expect(page.locator("video")).to_have_count(0)
    assert page.evaluate("track.readyState") == "ended"
    fill(page, {NAME: HOSTILE_NAME})
    press(page, "Enrol")
    expect(page.get_by_role("note")).to_contain_text(f"{HOSTILE_NAME} is enrolled")
    assert client.identify(photo(0, 2)).subject == HOSTILE_NAME


def test_a_known_face_is_told_at_once_and_shots_are_not_lost(
    page, visit, expect, admin, ada, webcam
):
    webcam(photo(0, 0))
    visit("enrol")
    press(page, "Webcam")
    expect(page.get_by_role("note")).to_contain_text("This face is already enrolled as Ada")
    follow(page, "People")
    press(dialog(page, "Leave this page?"), "Cancel")
    assert page.url.endswith("#enrol")
    fill(page, {NAME: "Augusta"})
    press(page, "Enrol")
    press(dialog(page, "Enrol this face as Augusta too?"), "Cancel")
    follow(page, "People")
    press(dialog(page, "Leave this page?"), "Leave")
    expect(page.get_by_text("1 person")).to_be_visible()
    assert admin.names() == ["Ada"]


def test_a_far_face_a_dark_one_and_a_blocked_camera_get_advice(page, visit, expect, webcam):
    webcam(photo(0), zoom=0.9)
    visit("enrol")
    press(page, "Webcam")
    expect(page.locator(".prompt")).to_have_text("Come closer")
    press(page, "Stop")
    expect(page.locator(".tile")).to_have_count(0)
    webcam(dimmed(photo(0)))
    press(page, "Webcam")
    expect(page.locator(".prompt")).to_have_text("It is too dark. Face a light")
    press(page, "Stop")
    page.context.clear_permissions()
    page.context.grant_permissions([])
    press(page, "Webcam")
    expect(page.locator(".toast")).to_contain_text("The browser is blocking the camera")


@pytest.mark.parametrize("kind", ["WEBP", "HEIF"])
def test_an_enrol_only_key_gets_a_preview(page, visit, key_for, kind):
    visit("enrol", key_for("enrol"))
    choose(page, turned(portrait(), 6, kind), kind="")
    assert page.get_by_role("application").get_attribute("viewBox") == "-0.5 -0.5 320 256"


def test_adding_photos_changes_nothing_else_and_follows_a_rename(
    page, visit, expect, admin, client, ada
):
    visit("enrol")
    fill(page, {NAME: "Augusta", "Display name": "Countess", "Consent note": "Another's"})
    choose(page, png(0, 2))
    press(page, "Add the photos to them")
    expect(page.get_by_label("Display name")).to_be_hidden()
    ok(admin.patch(f"/{ada}", json={"subject": "Ada King"}))
    press(page, "Enrol")
    expect(page.get_by_role("note")).to_contain_text("Ada King is enrolled, with 3 photos")
    (stored,) = client.subjects()
    assert (stored.label, stored.consent) == (None, None)
    choose(page, blank())
    fill(page, {NAME: "Wall"})
    press(page, "Enrol")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was enrolled")
    expect(page.get_by_role("note")).to_have_count(0)


def test_somebody_with_groups_and_no_photo(page, visit, expect, client):
    client.create_subject("Bo", groups=["cleaners"])
    visit("enrol")
    expect(page.get_by_text("In use: cleaners")).to_be_visible()
    fill(page, {NAME: "Ada", "Groups": "staff, Server room"})
    press(page, "Enrol")
    press(dialog(page, "Add Ada without a photo?"), "Add them")
    follow(page, "Ada")
    expect(page.get_by_role("textbox", name="Groups")).to_have_value("Server room, staff")
    page.get_by_role("textbox", name="Groups").fill("")
    press(page, "Save")
    expect(page.get_by_text("Ada was saved")).to_be_visible()
    assert (client.subject("Ada").groups, client.subject("Ada").photos) == ([], 0)


def test_the_webcam_notices_another_person_starts_again_and_tells_when_it_stops(
    page, visit, expect, webcam
):
    webcam(photo(0), photo(1), photo(1), photo(1))
    page.add_init_script(NOTE_TRACK)
    visit("enrol")
    press(page, "Webcam")
    expect(page.locator(".prompt")).to_contain_text("not the person in the earlier photos")
    webcam(photo(0), zoom=0.9)
    press(page, "Start again")
    press(dialog(page, "Start again?"), "Start again")
    expect(page.locator(".prompt")).to_have_text("Come closer")
    expect(page.locator(".steps .taken, .tile")).to_have_count(0)
    page.evaluate("track.stop()")
    expect(page.locator(".toast")).to_contain_text("The camera has stopped")

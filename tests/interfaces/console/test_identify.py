import re

import pytest

from tests.interfaces.console.steps import (
    ADAS_NOSE,
    PAIR,
    choose,
    click_pixel,
    follow,
    png,
    press,
    sent,
    tab_to,
)
from tests.interfaces.photos import portrait, turned
from tests.support.api import ok
from tests.support.faces import blank, photo, saved


def test_a_photo_is_sent_once_and_is_no_arrival(page, visit, expect, key_for, admin, ada, webcam):
    webcam(photo(0))
    page.set_viewport_size({"width": 320, "height": 568})
    visit("identify", key_for("identify", require_live=False))
    requests = sent(page, "POST", "/identify")
    page.get_by_role("button", name="Webcam").dblclick()
    page.get_by_role("button", name="Take the photo").dblclick()
    expect(page.locator(".decision h3")).to_have_text("Ada")
    expect(page.locator(".decision")).to_be_in_viewport(ratio=0.9)
    follow(page, "Reconstruct", "Try a photo")
    expect(page.get_by_text("appear here")).to_be_visible()
    assert len(requests) == 1
    assert ok(admin.get("/arrivals"))["items"] == []


def test_identifying_shows_the_fit_and_follows_a_clicked_nose(page, visit, expect, staff):
    visit("identify")
    choose(page, PAIR)
    expect(page.locator(".decision h3")).to_have_text("Grace")
    expect(page.locator(".candidates li")).to_have_count(3)
    shares = re.findall(r"(\w+) (\d+)%", page.locator(".legend").first.inner_text())
    assert [cue for cue, _ in shares] == ["shape", "grey", "profiles"]
    assert sum(int(share) for _, share in shares) == pytest.approx(100, abs=2)
    click_pixel(page, page.get_by_role("application"), ADAS_NOSE)
    expect(page.locator(".decision h3")).to_have_text("Ada")
    expect(page.locator(".fit polyline").first).to_be_attached()
    shape = page.locator(".fit").evaluate("shape => shape.getBBox().x + shape.getBBox().width / 2")
    assert shape == pytest.approx(ADAS_NOSE[0], abs=15)
    click_pixel(page, page.get_by_role("application"), (470, 220))
    expect(page.get_by_role("alert")).to_contain_text("No face was found")
    expect(page.locator(".decision")).to_have_count(0)
    press(page, "Clear the mark")
    expect(page.locator(".decision h3")).to_have_text("Grace")


def test_covered_regions_are_named_and_marked(page, visit, expect):
    masked = portrait()
    masked.paste((120, 170, 220), (118, 122, 200, 180))
    visit("identify")
    choose(page, saved(masked))
    expect(page.locator(".facts")).to_contain_text("mouth")
    expect(page.locator(".fit .covered").nth(5)).to_be_attached()


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "HEIF", "TIFF"])
def test_a_turned_photo_is_shown_in_the_apis_coordinates(page, visit, kind):
    visit("identify")
    choose(page, turned(portrait(), 6, kind), kind="")
    assert page.get_by_role("application").get_attribute("viewBox") == "-0.5 -0.5 320 256"


def test_the_keyboard_alone_picks_a_nose(page, visit, expect, staff):
    visit("subjects")
    page.get_by_role("link", name="Identify").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    with page.expect_file_chooser() as chooser:
        tab_to(page, page.get_by_role("button", name="Choose a file"))
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "pair.png", "mimeType": "image/png", "buffer": PAIR})
    expect(page.locator(".decision h3")).to_have_text("Grace")
    for key in [
        *["Shift+Tab"] * 2,
        *["Shift+ArrowLeft"] * 3,
        "ArrowLeft",
        "ArrowLeft",
        "ArrowUp",
        "Enter",
    ]:
        page.keyboard.press(key)
    expect(page.locator(".decision h3")).to_have_text("Ada")


def test_reconstructions_and_sliders(page, visit, expect):
    visit("reconstruct")
    drawing = page.locator(".editor img")
    mean = drawing.get_attribute("src")
    choose(page, png(0))
    expect(page.locator("figcaption strong")).to_have_text(
        ["Photo", "Coded", "Shape-free", "Standardised"]
    )
    coded = page.locator(".panels .drawing").first.get_attribute("src")
    expect(drawing).to_have_attribute("src", coded)
    page.get_by_role("slider", name="Shape 1").press("End")
    expect(drawing).not_to_have_attribute("src", coded)
    press(page, "Reset")
    expect(drawing).to_have_attribute("src", coded)
    assert mean != coded
    page.get_by_label("Use the long code").check()
    expect(page.locator(".editor")).to_contain_text("1200 detail")
    choose(page, blank())
    expect(page.get_by_role("alert").filter(has_text="face")).to_be_visible()
    expect(drawing).to_have_attribute("src", mean)


def test_reconstruct_waits_for_the_service_and_keeps_the_focus(page, visit, expect):
    page.route("**/models/active", lambda route: route.fulfill(json={"geometry": None}), times=1)
    visit("reconstruct")
    expect(page.get_by_role("alert")).to_have_text("Mien is starting. Try again in a moment.")
    choose(page, png(0))
    expect(page.locator(".panels .drawing")).to_have_count(3)
    with page.expect_response("**/reconstruct"):
        page.get_by_role("application").press("Enter")
    expect(page.get_by_role("application")).to_be_focused()


def test_on_a_phone_the_drawing_never_covers_its_heading(page, visit):
    page.set_viewport_size({"width": 360, "height": 500})
    visit("reconstruct")
    heading, drawing = page.locator(".editor h2"), page.locator(".editor img")
    drawing.wait_for()
    for top in range(0, 900, 150):
        page.evaluate("top => scrollTo(0, top)", top)
        title = heading.bounding_box()
        assert title["y"] + title["height"] <= drawing.bounding_box()["y"]

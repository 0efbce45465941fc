import pytest

from tests.interfaces.console.steps import choose, follow, png, press
from tests.support.api import ok
from tests.support.faces import photo, variant

DRAWN = {
    "arrivals": "td",
    "attendance": "td",
    "attempts": "td",
    "subjects": "td",
    "duplicates": ".candidate",
    "enrol": ".source",
    "import": ".source",
    "identify": ".source",
    "reconstruct": ".drawing",
    "doors": "td",
    "keys": "td",
    "collections": "td",
    "events": ".empty, td",
    "models": "article",
    "audit": "td",
}


def test_a_key_sees_only_its_screens(page, visit, expect, key_for):
    visit("models", key="wröng")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("API key").fill(key_for("identify", decision_only=True))
    press(page, "Sign in")
    expect(page.locator("nav a")).to_have_text(["Identify", "Try a photo", "Reconstruct"])
    choose(page, png(0))
    expect(page.locator(".decision h3")).to_have_text("Not recognised")
    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_empty()


def test_a_revoked_key_leaves_nothing_behind(page, visit, expect, server, key_for, collection):
    visit("enrol", key := key_for("enrol"))
    expect(page.get_by_role("combobox", name="Collection")).to_have_value(collection)
    ok(server.api().delete(f"/keys/{ok(server.api(key=key).get('/keys/self'))['id']}"))
    follow(page, "People")
    expect(page.get_by_role("alert")).to_contain_text("Your key has been revoked")
    page.get_by_label("API key").fill(server.key)
    press(page, "Sign in")
    expect(page.get_by_role("combobox", name="Collection")).to_have_value("default")


@pytest.mark.parametrize("width", [360, 800, 1024])
def test_every_screen_fits(page, visit, expect, server, admin, collection, door, width):
    person = ok(admin.enrol("W" * 200, photo(0), label="M" * 200, valid_until="2090-01-01"))
    door("D" * 200, photo(0))
    ok(admin.enrol("Twin", variant(photo(0), 1)))
    door("D" * 200, photo(1))
    page.set_viewport_size({"width": width, "height": 740})
    visit("identify", server.key)
    page.get_by_role("combobox", name="Collection").select_option(collection)
    for link in page.locator(".sections a").all():
        expect(link).to_be_in_viewport(ratio=1)
    for screen, part in {**DRAWN, f"subjects/{person['subject_id']}": "td"}.items():
        page.goto(f"{server.url}/#{screen}")
        expect(page.locator(".tabs [aria-current]")).to_have_attribute(
            "href", f"#{screen.split('/')[0]}"
        )
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == width, screen


def test_changing_collection_asks_about_unsent_photos(page, visit, expect, server, collection, ada):
    visit("enrol", server.key)
    choose(page, png(1))
    for answer, chosen, tiles in [("Cancel", "default", 1), ("Leave", collection, 0)]:
        page.get_by_role("combobox", name="Collection").select_option(collection)
        press(page.get_by_role("dialog"), answer)
        expect(page.get_by_role("combobox", name="Collection")).to_have_value(chosen)
        expect(page.locator(".tile")).to_have_count(tiles)

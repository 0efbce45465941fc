import io
import re
import zipfile

import pytest
from PIL import Image

from tests.interfaces.photos import portrait, turned
from tests.support.api import ok
from tests.support.faces import blank, photo, saved, scene
from tests.support.server import Server

PAIR = scene((500, 240), (photo(0), 20, 30, 1.2), (photo(1), 260, 30, 1.5))
ADAS_NOSE = (75, 107)
HOSTILE_NAME = '<img src=x onerror="alert(1)">'


def png(person, index=0):
    return saved(Image.open(io.BytesIO(photo(person, index))))


def choose(page, *images, kind="image/png"):
    files = [
        {"name": f"photo-{n}", "mimeType": kind, "buffer": data} for n, data in enumerate(images)
    ]
    page.locator("input[type=file]").set_input_files(files)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def click_pixel(page, stage, point):
    stage.scroll_into_view_if_needed()
    to_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    place = stage.evaluate(to_screen, list(point))
    page.mouse.click(place["x"], place["y"])


def test_a_key_sees_only_its_views(page, visit, expect, key_for):
    visit("models", key="wrong")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("API key").fill(key_for("identify", decision_only=True))
    press(page, "Sign in")
    expect(page.locator("nav a")).to_have_text(["Identify", "Reconstruct"])
    choose(page, png(0))
    expect(page.locator(".decision h2")).to_have_text("Unknown")
    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_empty()


def test_enrolling_by_drop_gives_each_photo_a_verdict(page, visit, expect, client):
    visit("enrol")
    drop = """(zone, images) => {
        const dataTransfer = new DataTransfer();
        const files = images.map((data, n) => new File([new Uint8Array(data)], `${n}.png`));
        files.forEach((file) => dataTransfer.items.add(file));
        zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.locator(".source").evaluate(drop, [list(data) for data in (png(0, 1), blank(), PAIR, b"")])
    page.get_by_label("Name or staff number").fill("Ada")
    press(page, "Enrol")
    verdicts = page.locator(".verdict .badge")
    expect(verdicts).to_have_text(["enrolled", "no face", "several faces", "bad image"])
    expect(page.locator(".verdict").nth(3)).to_contain_text("3.png: The file is empty")
    click_pixel(page, page.locator(".tile").nth(2).get_by_role("application"), ADAS_NOSE)
    press(page, "Enrol")
    expect(verdicts.nth(2)).to_have_text("enrolled")
    assert client.subject("Ada").photos == 2


def test_enrolling_and_identifying_by_webcam(page, visit, expect):
    visit("enrol")
    press(page, "Webcam")
    press(page, "Take a photo")
    expect(page.locator(".tile")).to_have_count(1)
    track = page.locator("video").evaluate_handle("video => video.srcObject.getTracks()[0]")
    press(page, "Done")
    page.get_by_label("Name or staff number").fill(HOSTILE_NAME)
    press(page, "Enrol")
    expect(page.locator(".verdict")).to_have_text("enrolled")
    assert track.evaluate("track => track.readyState") == "ended"
    page.get_by_role("link", name="Identify").click()
    press(page, "Webcam")
    press(page, "Take a photo")
    expect(page.locator(".decision h2")).to_have_text(HOSTILE_NAME)


def test_identifying_shows_the_fit_and_follows_a_clicked_nose(page, visit, expect, staff):
    visit("identify")
    choose(page, PAIR)
    expect(page.locator(".decision h2")).to_have_text("Grace")
    expect(page.locator(".candidates li")).to_have_count(3)
    shares = re.findall(r"(\w+) (\d+)%", page.locator(".legend").first.inner_text())
    assert [cue for cue, _ in shares] == ["shape", "grey", "profiles"]
    assert sum(int(share) for _, share in shares) == pytest.approx(100, abs=2)
    click_pixel(page, page.get_by_role("application"), ADAS_NOSE)
    expect(page.locator(".decision h2")).to_have_text("Ada")
    expect(page.locator(".fit polyline").first).to_be_attached()
    shape = page.locator(".fit").evaluate("shape => shape.getBBox().x + shape.getBBox().width / 2")
    assert shape == pytest.approx(ADAS_NOSE[0], abs=15)
    click_pixel(page, page.get_by_role("application"), (470, 220))
    expect(page.get_by_role("alert")).to_contain_text("No face")
    expect(page.locator(".decision")).to_have_count(0)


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
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "pair.png", "mimeType": "image/png", "buffer": PAIR})
    expect(page.locator(".decision h2")).to_have_text("Grace")
    for key in [
        "Shift+Tab",
        *["Shift+ArrowLeft"] * 3,
        "ArrowLeft",
        "ArrowLeft",
        "ArrowUp",
        "Enter",
    ]:
        page.keyboard.press(key)
    expect(page.locator(".decision h2")).to_have_text("Ada")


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


def test_managing_subjects(page, visit, expect, client, staff):
    visit("subjects")
    page.get_by_label("Search").fill("Gra")
    expect(page.locator(".person strong")).to_have_text(["Grace"])
    page.locator(".person").click()
    expect(page.get_by_alt_text("Stored face")).to_have_count(4)
    with page.expect_download() as download:
        press(page, "Export")
    assert zipfile.is_zipfile(download.value.path())
    page.get_by_label("Erase this photo").first.click()
    press(page.get_by_role("dialog", name="Erase this photo?"), "Erase")
    expect(page.get_by_alt_text("Stored face")).to_have_count(3)
    page.get_by_label("Name or staff number").fill("Ada")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already")
    page.get_by_label("Name or staff number").fill(HOSTILE_NAME)
    page.get_by_label("Disabled").check()
    press(page, "Save")
    expect(page.locator(".person")).to_contain_text(f"{HOSTILE_NAME}disabled3 photos")

    page.locator(".person").click()
    for answer in ("Cancel", "Erase"):
        assert client.subject(HOSTILE_NAME).disabled
        press(page, "Erase")
        press(page.get_by_role("dialog", name=f"Erase {HOSTILE_NAME}?"), answer)
    expect(page.locator(".person")).to_have_count(0)
    assert [one.subject for one in client.subjects()] == ["Ada", "Alan"]


def test_switching_model_versions(page, visit, expect, tmp_path, other_model):
    with Server(tmp_path) as server:
        ok(server.api().enrol("Ada", photo(0, 0), photo(0, 1)))
        visit("models", server.key, server.url)
        first, second = (page.get_by_role("article", name=f"flexible-{n}") for n in (1, 2))
        expect(first.locator(".badge")).to_have_text("active")
        server.run("models", "import", other_model)
        expect(second).to_contain_text("2 of 2 photos derived")
        press(second, "Activate")
        expect(second.locator(".badge")).to_have_text("active")
        press(page, "Roll back")
        expect(first.locator(".badge")).to_have_text("active")
        press(second, "Retire")
        press(page.get_by_role("dialog"), "Retire")
        expect(second.locator(".badge")).to_have_text("retired")
        page.close()


def test_no_view_is_wider_than_a_phone(page, visit, expect, server, client):
    client.enrol("W" * 200, [photo(0)], label="M" * 200)
    page.set_viewport_size({"width": 360, "height": 740})
    visit("identify", server.key)
    page.get_by_label("Collection").fill(client.collection)
    page.keyboard.press("Enter")
    choose(page, png(0))
    drawn = {
        "Identify": ".candidates",
        "Enrol": ".source",
        "Reconstruct": ".panels .drawing",
        "Subjects": ".person",
        "Models": "article",
    }
    for view, part in drawn.items():
        link = page.get_by_role("link", name=view)
        expect(link).to_be_in_viewport(ratio=1)
        link.click()
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_the_reference_lists_every_route_and_sends_requests(page, expect, server):
    response = page.goto(f"{server.url}/docs")
    assert "default-src 'none'" in response.headers["content-security-policy"]
    paths = ok(server.api().get("/openapi.json"))["paths"]
    expect(page.locator(".operation")).to_have_count(sum(map(len, paths.values())))
    page.get_by_label("API key").fill(server.key)
    analyse = page.locator(".operation", has=page.get_by_text("/analyse", exact=True))
    analyse.locator("summary").click()
    choose(analyse, png(0))
    press(analyse, "Send")
    expect(analyse.get_by_role("status")).to_contain_text('"left_pupil"')

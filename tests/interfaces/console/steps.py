"""What a user does on any screen."""

import io

from PIL import Image

from tests.support.faces import photo, saved, scene

PAIR = scene((500, 240), (photo(0), 20, 30, 1.2), (photo(1), 260, 30, 1.5))
ADAS_NOSE = (75, 107)
HOSTILE_NAME = '<img src=x onerror="alert(1)">'


def png(person, index=0):
    return saved(Image.open(io.BytesIO(photo(person, index))))


def dimmed(image):
    return saved(Image.open(io.BytesIO(image)).point(lambda grey: grey // 4))


def choose(page, *images, kind="image/png"):
    files = [
        {"name": f"photo-{n}", "mimeType": kind, "buffer": data} for n, data in enumerate(images)
    ]
    page.locator("input[type=file]").set_input_files(files)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, *names):
    for name in names:
        scope.get_by_role("link", name=name, exact=True).first.click()


def fill(scope, fields):
    for label, text in fields.items():
        scope.get_by_label(label).fill(text)


def dialog(page, title):
    return page.get_by_role("dialog", name=title, exact=True)


def rows(scope):
    return scope.locator("tbody tr")


def names(scope):
    return scope.locator(".who > :first-child")


def click_pixel(page, stage, point):
    stage.scroll_into_view_if_needed()
    to_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    place = stage.evaluate(to_screen, list(point))
    page.mouse.click(place["x"], place["y"])


def tab_to(page, target):
    """Press Tab until the target has the focus."""
    target.wait_for()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard cannot reach {target}.")


def sent(page, method, path):
    """A list that gains each such request from now on."""
    requests = []

    def note(request):
        if request.method == method and path in request.url:
            requests.append(request)

    page.on("request", note)
    return requests

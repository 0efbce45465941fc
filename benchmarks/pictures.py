"""Draw the docs' pictures with the shipped model:  python -m benchmarks.pictures docs/images

Every face in them is the model's own drawing, or NASA's public-domain portrait of an astronaut.
The console's pictures need Chromium.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks.browser import signed_in
from benchmarks.targets import load_model
from mien_models.appearance.canvas import PLACED, SIDE
from mien_models.appearance.coding import Code
from mien_models.drawing import mode_sheets, overlay
from mien_models.imaging.picture import Picture
from mien_models.pipeline import Pipeline
from mien_service.cli.paths import FOLDER
from tests.support.api import ok
from tests.support.faces import saved
from tests.support.pictures import ASTRONAUT_NOSE, astronaut, locate
from tests.support.server import Server

DRAWINGS = 8
DOORS = [{"name": "Front door", "direction": "in"}, {"name": "Workshop"}]


def drawing(model: Pipeline, seed: int) -> Image.Image:
    rng, usual = np.random.default_rng(seed), model.coder.deviations
    shape = model.coder.grey.front + rng.normal(0, 0.4 * usual.shape)
    return Image.fromarray(model.coder.draw(Code(shape, rng.normal(0, 0.7 * usual.grey))))


def reconstructions(model: Pipeline) -> Image.Image:
    """A fit, then the face from its short code and its long one, and standardised."""
    picture, coder = astronaut(), model.coder
    face = locate(model, picture, ASTRONAUT_NOSE)
    drawn = [coder.draw(coder.encode(picture, face, long)[0]) for long in (False, True)]
    frame = model.shape.pose(face.landmarks) @ PLACED.inverse()
    upright = Picture(picture.sample(frame, (SIDE, SIDE), colour=True))
    fit = overlay(model, upright, [locate(model, upright)])
    return Image.fromarray(np.hstack([fit, *drawn, coder.standardise(picture, face)]))


def photograph_console(faces: list[Image.Image], folder: Path) -> None:
    """The first face is turned a little and tried. Then each comes to a door."""
    turned = faces[0].rotate(6, Image.BICUBIC, fillcolor=faces[0].getpixel((0, 0)))
    probe = turned.resize((2 * turned.width,) * 2)
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        api = server.api()
        doors = (ok(api.post("/doors", json=door)) for door in DOORS)
        fields = (
            {"name": "Tablet", "door_id": door["id"], "require_live": False} for door in doors
        )
        keys = [ok(api.post("/keys", json=key))["key"] for key in fields]
        for number, face in enumerate(faces, 1):
            ok(api.enrol(f"Drawing {number}", saved(face)))
            ok(server.api(key=keys[number % len(keys)]).identify(saved(face)))
        with signed_in(server) as page:
            page.locator("tbody tr").nth(len(faces) - 1).wait_for()
            page.locator("details[open] > summary").click()  # The installation's findings.
            page.screenshot(path=folder / "console-activity.png", animations="disabled")
            page.goto(f"{server.url}/#identify")
            upload = {"name": "drawing.png", "mimeType": "image/png", "buffer": saved(probe)}
            page.locator("input[type=file]").set_input_files(upload)
            page.locator(".fit path").first.wait_for(state="attached")
            page.screenshot(path=folder / "console.png", animations="disabled")


@click.command()
@click.argument("folder", type=FOLDER)
def main(folder: Path) -> None:
    model = load_model()
    for name, sheet in mode_sheets(model).items():
        Image.fromarray(sheet).convert("L").reduce(2).save(folder / f"{name}.png", optimize=True)
    faces = [drawing(model, seed) for seed in range(DRAWINGS)]
    reconstructions(model).save(folder / "reconstruction.png", optimize=True)
    photograph_console(faces, folder)


if __name__ == "__main__":
    main()

"""Draw the docs' pictures with the shipped model:  python -m benchmarks.pictures docs/images

Every face in them is the model's own drawing, or NASA's public-domain portrait of an astronaut.
The console's picture needs Chromium.
"""

import shutil
import tempfile
from pathlib import Path

import click
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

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


def photograph_console(enrolled: list[Image.Image], probe: Image.Image, file: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder) as server,
        sync_playwright() as driver,
    ):
        for number, face in enumerate(enrolled, 1):
            ok(server.api().enrol(f"Drawing {number}", saved(face)))
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(f"{server.url}/#identify")
        page.get_by_label("API key").fill(server.key)
        page.keyboard.press("Enter")
        upload = {"name": "drawing.png", "mimeType": "image/png", "buffer": saved(probe)}
        page.locator("input[type=file]").set_input_files(upload)
        page.locator(".decision h2", has_text="Drawing 1").wait_for()
        page.wait_for_load_state("networkidle")
        page.screenshot(path=file, animations="disabled")


@click.command()
@click.argument("folder", type=FOLDER)
def main(folder: Path) -> None:
    model = load_model()
    for name, sheet in mode_sheets(model).items():
        Image.fromarray(sheet).convert("L").reduce(2).save(folder / f"{name}.png", optimize=True)
    faces = [drawing(model, seed) for seed in range(DRAWINGS)]
    turned = faces[0].rotate(6, Image.BICUBIC, fillcolor=faces[0].getpixel((0, 0)))
    probe = turned.resize((2 * turned.width,) * 2)
    reconstructions(model).save(folder / "reconstruction.png", optimize=True)
    photograph_console(faces, probe, folder / "console.png")


if __name__ == "__main__":
    main()

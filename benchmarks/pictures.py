"""Draw the docs' pictures with the shipped model:  python -m benchmarks.pictures docs/images"""

from pathlib import Path

import click
import numpy as np
from PIL import Image
from skimage import data

from benchmarks.targets import load_model
from mien_models.coding import SIDE
from mien_models.drawing import mode_sheets, overlay
from mien_models.picture import Picture
from mien_service.cli.paths import FOLDER


@click.command()
@click.argument("folder", type=FOLDER)
def main(folder: Path) -> None:
    model = load_model()
    for name, sheet in mode_sheets(model).items():
        Image.fromarray(sheet).convert("L").reduce(2).save(folder / f"{name}.png", optimize=True)

    portrait = Image.fromarray(data.astronaut()).resize((2 * SIDE,) * 2, box=(156, 52, 292, 188))
    picture = Picture(np.asarray(portrait))
    face = model.locate(picture)
    code, _ = model.coder.encode(picture, face)
    drawn = [model.coder.draw(code), model.coder.draw(code, "shape_free")]
    drawn.append(model.coder.standardise(picture, face))
    fit = Image.fromarray(overlay(model, picture, [face])).reduce(2)
    strip = np.hstack([fit, *(np.dstack([grey] * 3) for grey in drawn)])
    Image.fromarray(strip).save(folder / "reconstruction.png", optimize=True)


if __name__ == "__main__":
    main()

"""Decode every sample file in a folder, and compare the pictures that should be alike.

    python benchmarks/formats.py DATA

`DATA/formats` holds Pillow's test images. Those called `hopper` show one portrait.
"""

import sys
from pathlib import Path

import click
import numpy as np

from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.images import Photo

TOLERANCE = 6
"""Mean grey levels of 255. Lossy files stay under it, and a turned picture is far above."""


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    clean = Photo((data / "formats/hopper.png").read_bytes()).decode(colour=False)
    rows, worst = [], 0.0
    for file in photos_in(data / "formats"):
        photo = Photo(file.read_bytes())
        pixels = photo.decode(colour=False)
        difference = None
        if file.name.startswith("hopper"):
            difference = round(float(np.abs(pixels - clean.astype(float)).mean()), 2)
            worst = max(worst, difference)
        rows.append([file.name, photo.format, f"{photo.width} x {photo.height}", difference])
    print_table(["File", "Format", "Size", "Grey levels from hopper.png"], rows)
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()

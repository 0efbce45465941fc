"""Remake the morphs that the package carries to calibrate an embedder.

python -m benchmarks.calibration_faces DATA
"""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import click

from mien_models.bundle.archive import SHIPPED, write_arrays
from mien_models.tables import read_table
from mien_models.training.annotations import Annotation, SchemeFile, read_annotations
from mien_models.training.morphs import morph_faces
from mien_models.versions.calibration_faces import CalibrationFace, pack_faces
from mien_service.cli.folders import photos_in
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import load_picture


def london_groups(data: Path) -> dict[str, tuple[str, str]]:
    """Each person's own report of their ethnicity and gender."""
    rows = read_table(data / "london/london_faces_info.csv", ["face_id", "face_eth", "face_gender"])
    return {row["face_id"]: (row["face_eth"], row["face_gender"]) for row in rows}


def training_annotations(data: Path, file: SchemeFile) -> list[Annotation]:
    folders = data / "london", data / "canada"
    return [each for at in folders for each in read_annotations(at, photos_in(at), file)]


def make_faces(data: Path, left_out: Collection[str] = ()) -> list[CalibrationFace]:
    file = SchemeFile.read("webmorph")
    kept = [each for each in training_annotations(data, file) if each.person not in left_out]
    # A Canadian's name ends in f or m. A person of mixed descent joins the group named first.
    groups = {each.person: f"Canada {each.person[-1]}" for each in kept}
    for person, (ethnicity, gender) in london_groups(data).items():
        groups[person] = f"{ethnicity.split('/')[0]} {gender}"
    return list(morph_faces(file.scheme, kept, groups, partial(load_picture, colour=True)))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    faces = make_faces(data)
    write_arrays(SHIPPED / "calibration-faces.npz", pack_faces(faces))
    click.echo(f"Wrote {len(faces)} faces of {len({face.people for face in faces})} morphs.")


if __name__ == "__main__":
    main()

"""How well the shipped model finds faces, their landmarks and what covers them.

    python -m benchmarks.search DATA FACELESS

FACELESS is the folder that benchmarks/faceless.py fills.
"""

from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.targets import Targets, load_model
from mien_models.errors import PhotoRefused
from mien_models.evaluation.protocol import read_protocol
from mien_models.imaging.photo import DecodedPhoto, Photo
from mien_models.landmarks.face import Face
from mien_models.landmarks.scheme import NAMED_POINTS
from mien_models.pipeline import Pipeline
from mien_models.training.annotations import SchemeFile, read_annotations
from mien_service.cli.folders import photos_in
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import PhotoFile, load_picture
from tests.support.pictures import find_all, locate

MEASURED = [name for name in NAMED_POINTS if name != "nose_tip"]
FRAMES = 20


def locate_all(model: Pipeline, data: Path, name: str) -> dict[str, Face | None]:
    """The hinted face in each of a set's photos, by its path within the set."""
    trials = read_protocol(data / "protocols" / f"{name}.csv")
    return {
        path.partition("/")[2]: locate(model, load_picture(trial.image), trial.nose)
        for trial in trials
        if (path := trial.image.resolve().relative_to(data.resolve()).as_posix()).startswith(
            f"{name}/"
        )
    }


def landmark_errors(muct: Path, faces: dict[str, Face | None]) -> np.ndarray:
    """For each photo, the mean over its labelled points, in pupil distances. No face counts 1."""
    file = SchemeFile.read("muct")
    points, errors = file.scheme.points, []
    for annotation in read_annotations(muct, photos_in(muct), file):
        truth = annotation.landmarks[[points[name][0] for name in MEASURED]]
        face = faces[annotation.photo.name]
        if face is None:
            errors.append(1.0)
        elif np.isfinite(span := np.linalg.norm(truth[0] - truth[1])):
            found = np.array([face.points[name] for name in MEASURED])
            errors.append(np.nanmean(np.linalg.norm(found - truth, axis=1)) / span)
    return np.array(errors)


def covers_named(model: Pipeline, data: Path, name: str, clear: Face, face: Face | None) -> bool:
    """Whether a hidden region is named, and no wholly visible one.

    The cover is where the photo differs from its original, and the regions lie where the
    original's landmarks do. A region is hidden when half of its landmarks are.
    """
    before, after = (load_picture(data / s / name, True).pixels for s in ("muct", "muct-covered"))
    changed = cv2.medianBlur(cv2.absdiff(before, after).max(axis=2), 7) > 8
    cover = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((15, 15)))
    x, y = np.clip(np.rint(clear.landmarks), 0, np.array(cover.shape[::-1]) - 1).astype(int).T
    named = face.occluded if face else ()
    shares = [cover[y, x][list(model.shape.scheme.regions[region])].mean() for region in named]
    return bool(shares) and max(shares) >= 0.5 and min(shares) > 0


def frame_of(pictures: list[Path]) -> Photo:
    """A 4K frame of sixteen pictures."""
    tiles = [cv2.resize(load_picture(file).pixels, (960, 540)) for file in pictures[:16]]
    return DecodedPhoto(np.block([tiles[row : row + 4] for row in range(0, 16, 4)]))


def is_enrolled(model: Pipeline, photo: Photo) -> bool:
    try:
        model.enrol(photo)
    except PhotoRefused:
        return False
    return True


@click.command()
@click.argument("data", type=FOLDER)
@click.argument("faceless", type=FOLDER)
def main(data: Path, faceless: Path) -> None:
    model = load_model()
    clear = locate_all(model, data, "muct")
    covered = locate_all(model, data, "muct-covered")
    errors = landmark_errors(data / "muct", clear)
    right = np.mean([covers_named(model, data, n, clear[n], face) for n, face in covered.items()])
    pictures = photos_in(faceless)
    false_faces = sum(len(find_all(model, load_picture(file))) for file in pictures)
    enrolled = [file.name for file in pictures if is_enrolled(model, PhotoFile(file))]
    frames = [frame_of(pictures[start::FRAMES]) for start in range(FRAMES)]
    enrolled += [f"frame {n}" for n, frame in enumerate(frames) if is_enrolled(model, frame)]

    with Targets() as targets:
        print(f"MUCT landmarks, {len(errors)} photos: mean error {errors.mean():.4f}")
        print(f"  photos above 0.10: {np.mean(errors > 0.1):.2%}")
        print(f"Covered photos with the right regions, of {len(covered)}: {right:.1%}")
        targets.at_most("landmark error", errors.mean(), 0.045)
        targets.at_most("photos with an error above 0.10", np.mean(errors > 0.1), 0.01)
        targets.at_least("covered photos with the right regions", right, 0.9)
        for name in ("muct", "orl", "lfw"):
            faces = clear if name == "muct" else locate_all(model, data, name)
            found = [face for face in faces.values() if face]
            flagged = np.mean([bool(face.occluded) for face in found])
            print(f"{name}: {len(found)} faces in {len(faces)}; a region in {flagged:.1%}")
            if name != "lfw":  # News photos have real hands, microphones and sunglasses in them.
                targets.at_most(f"{name} photos with a covered region", flagged, 0.05)
        print(f"Faces found in {len(pictures)} faceless pictures: {false_faces}")
        print(f"Enrolled, of those and {FRAMES} 4K frames made of them:", *enrolled or ["none"])
        targets.at_most("faces for each faceless picture", false_faces / len(pictures), 0.01)
        targets.at_most("faceless pictures enrolled", len(enrolled), 0)


if __name__ == "__main__":
    main()

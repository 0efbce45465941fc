"""Pictures of fits, and of what a model has learned."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from mien_models.appearance.coding import Code
from mien_models.arrays import Floats, Pixels, Points
from mien_models.deformable import fit_features
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.pipeline import Pipeline

SEEN, HIDDEN, TEMPLATE = (70, 220, 150), (255, 80, 70), (255, 205, 50)
SHOWN_MODES = 4
SHOWN_DEVIATIONS = (-2, -1, 0, 1, 2)


def overlay(model: Pipeline, picture: Picture, faces: Sequence[Face]) -> Pixels:
    """The picture with each shape in green, its hidden points in red and its templates in gold."""
    canvas = np.dstack([picture.grey] * 3) if picture.pixels.ndim == 2 else picture.pixels.copy()
    for face in faces:
        stroke = max(1, round(face.width / 250))
        _lines(canvas, _contours(model, face.landmarks), SEEN, stroke)
        _lines(
            canvas,
            [np.array([p, p]) for p in face.landmarks[face.visible < 0.5]],
            HIDDEN,
            stroke + 2,
        )
        _lines(canvas, fit_features(picture, face).curves(), TEMPLATE, stroke)
    return canvas


def mode_sheets(model: Pipeline) -> dict[str, Pixels]:
    """The paper's figures 6, 7 and 11: a row for each main mode, from -2 to +2 deviations."""
    coder, usual = model.coder, model.coder.deviations
    discriminant = model.coder.grey.shape_discriminant

    def shaped(b: Floats) -> Pixels:
        return np.dstack([coder.draw(Code(coder.grey.front + b, usual.grey * 0))] * 3)

    def shape_free(b: Floats) -> Pixels:
        return np.dstack([coder.draw(Code(usual.shape * 0, b), "shape_free")] * 3)

    def sheet(draw: Callable[[Floats], Pixels], modes: Floats) -> Pixels:
        rows = [[draw(mode * times) for times in SHOWN_DEVIATIONS] for mode in modes[:SHOWN_MODES]]
        return np.vstack([np.hstack(row) for row in rows])

    between = np.linalg.pinv(discriminant.functions) * np.sqrt(discriminant.separations)
    return {
        "shape-modes": sheet(shaped, np.diag(usual.shape)),
        "discriminant-modes": sheet(shaped, between.T),
        "grey-modes": sheet(shape_free, np.diag(usual.grey)),
    }


def _contours(model: Pipeline, landmarks: Points) -> list[Points]:
    return [landmarks[list(contour)] for contour in model.shape.scheme.contours]


def _lines(
    canvas: Pixels, paths: Iterable[Points], colour: tuple[int, int, int], stroke: int
) -> None:
    fixed = [np.rint(np.asarray(path) * 16).astype(np.int32) for path in paths]
    cv2.polylines(canvas, fixed, False, colour, stroke, cv2.LINE_AA, 4)

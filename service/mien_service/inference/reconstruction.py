"""Coding and redrawing faces."""

import numpy as np

from mien_models.appearance.coding import Code, Coder
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_service.domain.reconstruction import DrawingGeometry, FaceCode, Mode, Redrawn
from mien_service.errors import Invalid
from mien_service.images import encode_png


def redraw_photo(coder: Coder, picture: Picture, face: Face, mode: Mode) -> Redrawn:
    code, residual = coder.encode(picture, face)
    pixels = coder.standardise(picture, face) if mode == "standardised" else coder.draw(code, mode)
    return Redrawn(_as_lists(code), residual, encode_png(pixels))


def redraw_code(coder: Coder, code: FaceCode, mode: Mode) -> Redrawn:
    try:
        pixels = coder.draw(Code(np.array(code.shape), np.array(code.grey)), mode)
    except ValueError as error:
        raise Invalid("invalid_request", f"parameters: {error}") from None
    return Redrawn(code, None, encode_png(pixels))


def geometry_of(coder: Coder) -> DrawingGeometry:
    contours = [list(contour) for contour in coder.shape.scheme.contours]
    return DrawingGeometry(contours, _as_lists(coder.deviations))


def _as_lists(code: Code) -> FaceCode:
    return FaceCode(code.shape.tolist(), code.grey.tolist())

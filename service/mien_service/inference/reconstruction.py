"""Coding and redrawing faces."""

import numpy as np

from mien_models.appearance.coding import Code, Coder
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_service.domain.reconstruction import DrawingGeometry, FaceCode, Length, Mode, Redrawn
from mien_service.errors import Invalid
from mien_service.images import encode_png


def redraw_photo(coder: Coder, picture: Picture, face: Face, mode: Mode, length: Length) -> Redrawn:
    code, residual = coder.encode(picture, face, long=length == "long")
    pixels = coder.standardise(picture, face) if mode == "standardised" else coder.draw(code, mode)
    shape, grey, tone, detail = (values.tolist() for values in vars(code).values())
    return Redrawn(FaceCode(shape, grey, tone, detail or None), residual, encode_png(pixels))


def redraw_code(coder: Coder, code: FaceCode, mode: Mode) -> Redrawn:
    given = {name: np.array(values) for name, values in vars(code).items() if values is not None}
    try:
        pixels = coder.draw(Code(**given), mode)
    except ValueError as error:
        raise Invalid("invalid_request", f"parameters: {error}") from None
    return Redrawn(code, None, encode_png(pixels))


def geometry_of(coder: Coder) -> DrawingGeometry:
    contours = [list(contour) for contour in coder.shape.scheme.contours]
    usual = coder.deviations
    return DrawingGeometry(contours, FaceCode(usual.shape.tolist(), usual.grey.tolist()))

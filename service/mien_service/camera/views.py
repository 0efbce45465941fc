"""Stills from a camera, with the faces that the service finds in them."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from mien_models.arrays import Pixels
from mien_models.errors import DataError
from mien_service.camera.feed import QUALITY
from mien_service.camera.settings import CameraSettings, Zone
from mien_service.camera.sources import NO_PICTURE
from mien_service.client import Client
from mien_service.images import encode_jpeg
from mien_service.schemas.faces import AnalysedFace


@dataclass(frozen=True)
class View:
    pixels: Pixels
    photo: bytes
    """As `mien watch` would send it."""
    zone: Zone
    faces: list[AnalysedFace]

    @property
    def zone_box(self) -> tuple[float, float, float, float]:
        (height, width), (left, top, right, bottom) = self.pixels.shape[:2], self.zone
        return left * width, top * height, right * width, bottom * height

    @property
    def visitors(self) -> list[AnalysedFace]:
        """The faces whose centre is in the zone."""
        left, top, right, bottom = self.zone_box
        return [
            face
            for face in self.faces
            if left <= sum(face.box[0::2]) / 2 <= right and top <= sum(face.box[1::2]) / 2 <= bottom
        ]


def views(camera: CameraSettings, client: Client, every: float, seconds: float) -> Iterator[View]:
    """For so many seconds of a camera, or to a file's end. Raises if no picture comes."""

    def require_picture(state: str) -> None:
        if state.startswith(NO_PICTURE):
            raise DataError(state.removesuffix(" Trying again."))

    deadline = time.monotonic() + seconds if camera.to_source().is_live else math.inf
    due = -math.inf
    with closing(camera.frames(require_picture)) as frames:
        for frame in frames:
            if frame.time >= due:
                due, pixels = frame.time + every, frame.pixels(camera.max_size)
                photo = encode_jpeg(pixels, QUALITY)
                yield View(pixels, photo, camera.zone or (0, 0, 1, 1), client.analyse(photo).faces)
            if time.monotonic() > deadline:
                return

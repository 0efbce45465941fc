"""What is wrong with where a camera stands, from one view of somebody at its door."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from mien_models.arrays import Pixels
from mien_service.camera.settings import CameraSettings
from mien_service.camera.views import View, views
from mien_service.client import Client
from mien_service.schemas.faces import AnalysedFace

SECONDS, INTERVAL = 10, 0.5
SMALLEST, LARGEST = 1 / 16, 1 / 2
"""A face's width: of the picture's longer side, and of its shorter one."""
FEWEST_PIXELS = 60
MAX_TURN = 25
"""Degrees, about any axis."""
DARK, BRIGHT, BACKLIT = 0.2, 0.85, 0.55
"""A face's mean grey from 0 to 1, and as a share of the whole picture's."""
BLURRED = 0.15
GREY = 2
"""A picture has no colour if its channels differ by less, on average."""
ZONE, VISITOR, IGNORED = "#ffd400", "#00d05a", "#ff3b30"


def best_view(camera: CameraSettings, client: Client) -> View:
    """The first with nothing wrong, or else the one that shows a face best."""
    seen: list[View] = []
    for view in views(camera, client, INTERVAL, SECONDS):
        if not any(flaws(view, camera)):
            return view
        seen = [max([*seen, view], key=_merit)]
    return seen[0]


def flaws(view: View, camera: CameraSettings) -> Iterator[str]:
    """Each begins with its subject, and ends with what to do."""
    if view.visitors:
        face = max(view.visitors, key=lambda each: each.quality["size"])
        yield from _of_size(face.quality["size"], view.pixels, camera)
        yield from _of_pose(face, camera)
        yield from _of_light(face, view.pixels)
    elif view.faces:
        yield "Zone: every face is outside it. Move the zone to where people stop."
    else:
        yield "Face: none was found. Have somebody stand at the door and face the camera."
    if np.ptp(view.pixels[::4, ::4], axis=2).mean() < GREY:
        yield (
            "Colour: the picture has none, so the liveness check cannot pass anybody. "
            "Add light, and keep the camera out of its infra-red mode."
        )


def drawn(view: View) -> Pixels:
    """With the zone in yellow, the faces in it in green and the others in red."""
    picture = Image.fromarray(view.pixels)
    pen = ImageDraw.Draw(picture)
    pen.rectangle(view.zone_box, outline=ZONE, width=3)
    for face in view.faces:
        pen.rectangle(face.box, outline=VISITOR if face in view.visitors else IGNORED, width=3)
    return np.asarray(picture)


def _merit(view: View) -> tuple[float, int]:
    sizes = (face.confidence * face.quality["size"] for face in view.visitors)
    return max(sizes, default=0), len(view.faces)


def _of_size(size: float, pixels: Pixels, camera: CameraSettings) -> Iterator[str]:
    shorter, longer = sorted(pixels.shape[:2])
    least = max(FEWEST_PIXELS, camera.min_face or SMALLEST * longer)
    if size < least:
        yield (
            f"Size: the face is {size:.0f} pixels wide, and should be {least:.0f} or more. "
            "Bring the camera closer, or zoom in."
        )
    if size > LARGEST * shorter:
        yield "Size: the face fills the picture. Move the camera back, so that it sees round it."


def _of_pose(face: AnalysedFace, camera: CameraSettings) -> Iterator[str]:
    yaw, pitch, roll = (face.quality[angle] for angle in ("yaw", "pitch", "roll"))
    if quarters := round(roll / 90):
        wanted = (camera.rotate - 90 * quarters) % 360
        yield f"Rotation: the picture is not upright. Give --rotate {wanted}."
    elif abs(roll) > MAX_TURN:
        yield f"Rotation: the face leans by about {abs(roll):.0f} degrees. Level the camera."
    if abs(pitch) > MAX_TURN:
        side = "above" if pitch > 0 else "below"
        yield f"Angle: the face is seen from {side}. Mount the camera at eye height."
    if abs(yaw) > MAX_TURN:
        yield "Angle: the face is seen from the side. Aim the camera along the way in."


def _of_light(face: AnalysedFace, pixels: Pixels) -> Iterator[str]:
    brightness = face.quality["brightness"]
    if brightness < DARK and brightness < BACKLIT * pixels.mean() / 255:
        yield "Light: it comes from behind the face. Turn the camera from the window or the sky."
    elif brightness < DARK:
        yield "Light: the face is dark. Add light in front of it."
    elif brightness > BRIGHT:
        yield "Light: the face is washed out. Lower the camera's exposure."
    if face.quality["sharpness"] < BLURRED:
        yield "Focus: the face is blurred. Clean the lens, focus it, or use a faster shutter."

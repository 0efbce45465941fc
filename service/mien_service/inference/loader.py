"""From an upload to a scene, decoding no more pixels than its faces need."""

from collections.abc import Iterator
from contextlib import contextmanager

from mien_models.cues.cue import VIEW_WIDTH
from mien_models.detection.spring.detector import SMALLEST, sought
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.pipeline import Pipeline
from mien_service.errors import Invalid
from mien_service.images import MAX_PIXELS, ImageError, Photo
from mien_service.inference.detections import CROP_WIDTH, Detections
from mien_service.inference.jobs import Upload
from mien_service.runtime.limits import Limit

ENOUGH = 0.8
"""The share of the wanted width that saves a second, larger decoding."""
PIXEL_PATIENCE = 5


class ImageLoader:
    """It bounds the pixels that its scenes hold at once."""

    def __init__(self, model: Pipeline) -> None:
        self._model = model
        self._pixels = Limit(MAX_PIXELS, "large photos")

    @contextmanager
    def open(
        self,
        upload: Upload,
        *,
        share: float | None = None,
        or_none: bool = False,
        keep: bool = False,
    ) -> Iterator[Detections]:
        """The face at the hint or the largest, then any others with a `share` of that one's width.

        Pixels that people will `keep` come in colour, and larger than the model needs.
        """
        try:
            photo = Photo(upload.data)
            _check_hint(photo, upload)
            with self._pixels.spend(photo.width * photo.height, PIXEL_PATIENCE):
                scene = self._scene(photo, upload, share, keep)
                if not scene.faces and not or_none:
                    place = "at the hint in" if upload.hint else "in"
                    raise Invalid("no_face", f"No face was found {place} {upload.name}.")
                yield scene
        except ImageError as error:
            raise Invalid(error.code, f"{upload.name}: {error.detail}") from None

    def _scene(self, photo: Photo, upload: Upload, share: float | None, keep: bool) -> Detections:
        def at(reduce: float) -> Detections:
            pixels, scale = photo.decode(int(reduce), keep or self._model.needs_colour)
            picture = Picture(pixels)
            faces = self._find(picture, scale, upload, share)
            return Detections((photo.width, photo.height), picture, scale, faces)

        longer, wanted = (
            max(photo.width, photo.height),
            ENOUGH * (CROP_WIDTH if keep else VIEW_WIDTH),
        )
        findable = sought(longer, upload.min_face) / SMALLEST
        # Only a JPEG is cheaper to decode small. Most faces span a sixth of the photo or more.
        scene = at(min(findable, longer / 6 / wanted) if photo.is_jpeg else 1)
        if scene.scale == 1 or not (scene.faces or upload.hint):
            return scene
        narrowest = min((face.width for face in scene.faces), default=0.0)
        if narrowest >= wanted:
            return scene
        finer = at(scene.scale * narrowest / wanted)
        return finer if finer.faces else scene

    def _find(
        self, picture: Picture, scale: float, upload: Upload, share: float | None
    ) -> list[Face]:
        model, min_face = self._model, upload.min_face and upload.min_face / scale
        if upload.hint is None and share is not None:
            return model.find(picture, min_face, share)
        hint = upload.hint and (_shrunk(upload.hint[0], scale), _shrunk(upload.hint[1], scale))
        chosen = model.locate(picture, hint, min_face)
        if chosen is None:
            return []
        others = [] if share is None else model.find(picture, min_face, share)
        return [chosen, *(face for face in others if not face.overlaps(chosen))]


def _check_hint(photo: Photo, upload: Upload) -> None:
    hint = upload.hint
    if hint and not (0 <= hint[0] <= photo.width and 0 <= hint[1] <= photo.height):
        size = f"{photo.width} x {photo.height}"
        raise Invalid("bad_hint", f"The hint lies outside {upload.name}, which is {size} pixels.")


def _shrunk(coordinate: float, scale: float) -> float:
    return max(0.0, (coordinate + 0.5) / scale - 0.5)

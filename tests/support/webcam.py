"""The frames of people and of pictures that are asked to move."""

from collections.abc import Sequence
from itertools import chain, islice

import cv2
import numpy as np

from mien_models.arrays import Pixels
from mien_models.challenge.prompts import Prompt
from mien_models.challenge.reading import Reading, read_face
from mien_models.detection.detections import FaceQuery
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.pipeline import Pipeline
from mien_service.images import encode_jpeg
from tests.support.actors import FPS, Actor, Repertoire
from tests.support.drawn import Sheet, on_sheet, with_open_mouth, with_shut_eyes
from tests.support.faces import photo, scene
from tests.support.server import Server
from tests.support.watching import watching

SENSOR_NOISE = 2


class Webcam:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._rng = pipeline, np.random.default_rng(0)

    def face(self, pixels: Pixels) -> Face | None:
        return next(iter(self._pipeline.find(Picture(pixels), FaceQuery(None, 60))), None)

    def read(self, pixels: Pixels) -> Reading | None:
        face = self.face(pixels)
        return face and read_face(self._pipeline.shape, Picture(pixels), face)

    def read_all(self, repertoire: Repertoire[Pixels]) -> Repertoire[Reading | None]:
        frames = {id(one): one for one in chain(repertoire.rest, *repertoire.moves.values())}
        readings = {key: self.read(one) for key, one in frames.items()}
        return Repertoire(
            [readings[id(one)] for one in repertoire.rest],
            {move: [readings[id(one)] for one in path] for move, path in repertoire.moves.items()},
        )

    def take(self, pixels: Pixels) -> Pixels:
        """With a slight sway and a sensor's noise, so that no two frames are the same."""
        height, width = pixels.shape[:2]
        turn, zoom = self._rng.normal(0, 1.5), self._rng.normal(1, 0.02)
        sway = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
        moved = cv2.warpAffine(pixels, sway, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = SENSOR_NOISE * self._rng.standard_normal((height, width, 1), np.float32)
        return np.asarray((moved + noise).clip(0, 255), np.uint8)

    def person(self, ahead: Pixels, left: Pixels, right: Pixels) -> Repertoire[Pixels]:
        """From real views of the turns."""
        rest = [self.take(ahead) for _ in range(3)]
        turns = Repertoire.of_turns(rest, self.take(left), self.take(right))
        return Repertoire(rest, {**turns.moves, **self._drawn_moves(ahead)})

    def at_rest(self, frames: Sequence[Pixels]) -> list[Pixels]:
        """The first few frames in which the face looks ahead."""
        return list(islice((frame for frame in frames if abs(self._yaw(frame)) < 10), 5))

    def filmed_person(self, frames: Sequence[Pixels], shut_eyes: int | None) -> Repertoire[Pixels]:
        """Each turn is the film's first to that side, at its own speed."""
        yaws = np.array([self._yaw(frame) for frame in frames])
        rest = self.at_rest(frames)
        moves = self._drawn_moves(rest[-1])
        if shut_eyes:
            moves["close_eyes"] = [rest[-1], frames[shut_eyes]]
        sides: dict[Prompt, int] = {"turn_left": 1, "turn_right": -1}
        for move, side in sides.items():
            if (turned := np.flatnonzero(side * yaws > 30)).size:
                start = max(np.flatnonzero(side * yaws[: turned[0]] < 5), default=0)
                moves[move] = frames[start : turned[0] + 2]
        return Repertoire(rest, moves)

    def held_picture(self, pixels: Pixels, sheet: Sheet) -> Repertoire[Pixels]:
        """A picture that is turned on this sheet when a turn is asked for."""
        if not (face := self.face(pixels)):
            return Repertoire([pixels], {})
        rest, left, right = (
            self.take(on_sheet(pixels, face, sheet._replace(yaw=side * sheet.yaw)))
            for side in (0, 1, -1)
        )
        return Repertoire.of_turns([rest], left, right)

    def _drawn_moves(self, ahead: Pixels) -> dict[Prompt, Sequence[Pixels]]:
        if not (face := self.face(ahead)):
            return {}
        drops = np.linspace(0, self._rng.uniform(0.2, 0.45), 4)[1:]
        return {
            "open_mouth": [self.take(with_open_mouth(ahead, face, drop)) for drop in drops],
            "close_eyes": [ahead, self.take(with_shut_eyes(ahead, face))],
        }

    def _yaw(self, pixels: Pixels) -> float:
        face = self.face(pixels)
        return float(np.degrees(self._pipeline.shape.turn(face.landmarks)[0])) if face else np.nan


def visit(server: Server, key: str, actor: Actor[Pixels], seconds: int = 20) -> float | None:
    """The seconds from the first frame to the arrival, if there is one."""
    prompt = None
    with watching(server, key, prompts=True) as door:
        for frames in range(seconds * FPS):
            faces = door.show(encode_jpeg(actor(prompt), 90), 1 / FPS)["faces"]
            if door.arrivals:
                return frames / FPS
            if faces:  # A kiosk keeps its prompt up while the face is out of sight.
                prompt = next((face["prompt"] for face in faces if face["prompt"]), None)
    return None


def in_view(person: int, index: int = 0) -> Pixels:
    """One of ORL's photos."""
    file = scene((400, 360), (photo(person, index), 100, 50, 2.2))
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)

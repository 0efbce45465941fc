"""Faces and scores, as CompreFace writes them."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from mien_service.domain.reasons import DENIALS
from mien_service.errors import Invalid
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.fields import CommaSeparated, Request
from mien_service.schemas.identifications import Sighting, Verification

# Double Take matches from 0.60 and shows a name from 0.40. Viseron matches from 0.50.
LEAST_FOR_A_MATCH = 0.6
MOST_FOR_OTHERS = 0.39
LANDMARKS = ("left_pupil", "right_pupil", "nose_tip", "mouth_left", "mouth_right")

BESIDE, ABOVE, BELOW = 0.22, 0.42, 0.13
"""Margins, in widths and heights of Mien's box, which ends at the brows. CompreFace's takes in the
forehead, and then 22% more on each side and 10% more above and below."""

Face = TypeVar("Face", bound=FoundFace)


class Options(Request):
    limit: int = Field(default=0, ge=0)
    det_prob_threshold: float = Field(default=0, ge=0, le=1)
    face_plugins: Annotated[list[str], CommaSeparated] = Field(default=[])


def confident(faces: Sequence[Face], options: Options) -> list[Face]:
    """Never empty."""
    if sure := [face for face in faces if face.confidence >= options.det_prob_threshold]:
        return sure
    least = " with a probability of det_prob_threshold" if faces else ""
    raise Invalid("no_face", f"No face was found{least}.")


def described(face: FoundFace, size: tuple[int, int], options: Options) -> dict[str, Any]:
    edges = zip(("x_min", "y_min", "x_max", "y_max"), _widened(face), size * 2, strict=True)
    box = {name: min(max(round(edge), 0), side) for name, edge, side in edges}
    whole: dict[str, Any] = {"box": {"probability": face.confidence, **box}}
    if "landmarks" in options.face_plugins:
        whole["landmarks"] = [list(map(round, face.points[name])) for name in LANDMARKS]
    return whole


def refusal_note(answer: Sighting | Verification) -> dict[str, str]:
    """CompreFace has no such field. Without it, a crop that is too tight looks like a stranger."""
    told = answer.reason in ("spoof", "unsure", "unchecked", *DENIALS)
    return {"reason": str(answer.reason)} if told else {}


def similarity_of(answer: Verification) -> float:
    if answer.decision == "match":
        return of_match(answer.score, answer.threshold)
    return of_other(answer.score or 0, answer.threshold or 1)


def of_match(score: float | None, threshold: float | None) -> float:
    """From 0.6 at the threshold towards 1. A `decision_only` key has no scores, and gets 1."""
    if score is None or threshold is None:
        return 1.0
    return round(1 - (1 - LEAST_FOR_A_MATCH) * threshold / score, 5)


def of_other(score: float, ceiling: float) -> float:
    return round(MOST_FOR_OTHERS * min(max(score / ceiling, 0), 1), 5)


def _widened(face: FoundFace) -> tuple[float, float, float, float]:
    """In a photo that lies on its side or is upside down, so does the forehead."""
    (nose_x, nose_y), (chin_x, chin_y) = face.points["nose_tip"], face.points["chin"]
    if abs(chin_y - nose_y) >= abs(chin_x - nose_x):
        across, down = (BESIDE, BESIDE), (ABOVE, BELOW) if chin_y > nose_y else (BELOW, ABOVE)
    else:
        across, down = (ABOVE, BELOW) if chin_x > nose_x else (BELOW, ABOVE), (BESIDE, BESIDE)
    left, top, right, bottom = face.box
    width, height = right - left, bottom - top
    return (
        left - across[0] * width,
        top - down[0] * height,
        right + across[1] * width,
        bottom + down[1] * height,
    )

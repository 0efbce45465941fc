"""The photos that went worst, each beside the person whom it was taken for."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mien_models.evaluation.figures import TrialResult
from mien_models.evaluation.results import Results
from mien_models.evaluation.runner import Reading
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity

SHOWN = 8
SIDE = 160


@dataclass(frozen=True)
class Case:
    outcome: TrialResult
    refusal: str | None
    photo: str
    nearest: str | None
    """An enrolment photo of the first in the ranking. Both photos are `data:` URLs."""


@dataclass(frozen=True)
class Group:
    title: str
    count: int
    worst: list[Case]


def worst_failures(results: Results, load: Callable[[Path], Picture]) -> list[Group]:
    readings = {reading.trial: reading for reading in results.readings}
    offered = [reading for reading in results.readings if reading.trial.role == "enrol"]
    portraits = {one.trial.subject: one for one in reversed(offered) if not one.refusal}

    def thumbnail(reading: Reading) -> str:
        return _thumbnail(load(reading.trial.image), reading)

    def case(outcome: TrialResult) -> Case:
        reading = readings[outcome.trial]
        nearest = thumbnail(portraits[outcome.ranking[0]]) if outcome.ranking else None
        return Case(outcome, reading.refusal, thumbnail(reading), nearest)

    falling = sorted(results.outcomes, key=lambda outcome: -outcome.score)
    unnamed = [outcome for outcome in falling if outcome.named is None]
    groups = {
        "Given a wrong name": [
            one for one in falling if one.named not in (None, one.trial.subject)
        ],
        "Enrolled, but not named": [one for one in unnamed[::-1] if one.trial.role == "probe"],
        "Failed the enrolment check": [TrialResult(one.trial) for one in offered if one.refusal],
        "Strangers rightly not named, closest first": [
            one for one in unnamed if one.trial.role == "stranger"
        ],
    }
    return [
        Group(title, len(outcomes), [case(outcome) for outcome in outcomes[:SHOWN]])
        for title, outcomes in groups.items()
    ]


def _thumbnail(picture: Picture, reading: Reading) -> str:
    """The face with its named points, so that a bad fit shows; with no face, the whole picture."""
    face = reading.face
    left, top, right, bottom = face.box if face else (0, 0, picture.width, picture.height)
    step = max(right - left, bottom - top) * (1.4 if face else 1) / SIDE
    corner = np.array([left + right, top + bottom]) / 2 - step * SIDE / 2
    frame = Similarity(step, complex(*corner))
    pixels = cv2.cvtColor(picture.sample(frame, (SIDE, SIDE), colour=True), cv2.COLOR_RGB2BGR)
    for point in face.points.values() if face else ():
        x, y = (point - corner) / step
        cv2.circle(pixels, (round(x), round(y)), 1, (223, 245, 127), cv2.FILLED, cv2.LINE_AA)
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()

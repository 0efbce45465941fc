"""Putting a protocol's photos through a pipeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from mien_models.detection.detections import FaceQuery
from mien_models.errors import PhotoRefused
from mien_models.evaluation.figures import Outcome
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.photo import Photo
from mien_models.landmarks.face import Face
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline


@dataclass(frozen=True)
class Reading:
    trial: Trial
    face: Face | None
    template: bytes
    refusal: str | None
    """The code with which the photo was refused."""
    seconds: float
    tipped: bool = False


def read(pipeline: Pipeline, trial: Trial, photo: Photo) -> Reading:
    start = perf_counter()
    try:
        if trial.role == "enrol":
            encoded = pipeline.enrol(photo, trial.nose)
        else:
            encoded = pipeline.read(photo, FaceQuery(trial.nose))
    except PhotoRefused as refusal:
        return Reading(trial, None, b"", refusal.code, perf_counter() - start)
    face = encoded.detections.in_photo(encoded.detections.faces[0])
    return Reading(trial, face, encoded.templates[0], None, perf_counter() - start, encoded.tipped)


def enrol(pipeline: Pipeline, readings: Sequence[Reading]) -> dict[str, list[bytes]]:
    """Each subject's accepted templates, had all their photos come in one request."""
    subjects = defaultdict(list)
    for reading in readings:
        if reading.trial.role == "enrol" and reading.refusal is None:
            subjects[reading.trial.subject].append(reading)

    def accepted(own: list[Reading]) -> list[bytes]:
        refused = pipeline.outsiders([r.template for r in own], [r.tipped for r in own], [])
        return [reading.template for index, reading in enumerate(own) if index not in refused]

    return {name: accepted(own) for name, own in subjects.items()}


def identify(
    pipeline: Pipeline, index: SubjectIndex, readings: Sequence[Reading], search: Search
) -> list[Outcome]:
    """Every probe and stranger."""

    def outcome(reading: Reading) -> Outcome:
        start = perf_counter()
        verdict = None if reading.refusal else pipeline.identify(reading.template, index, search)
        seconds = reading.seconds + perf_counter() - start
        if verdict is None or not verdict.ranking:
            return Outcome(reading.trial, seconds=seconds)
        ranking = tuple(each.subject for each in verdict.ranking)
        named = verdict.named.subject if verdict.named else None
        return Outcome(reading.trial, ranking, verdict.ranking[0].score, named, seconds)

    return [outcome(reading) for reading in readings if reading.trial.role != "enrol"]

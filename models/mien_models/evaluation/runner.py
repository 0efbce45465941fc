"""Putting a protocol's photos through a pipeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from mien_models.detection.detections import FaceQuery
from mien_models.errors import PhotoRefused
from mien_models.evaluation.figures import TrialResult
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.photo import Photo
from mien_models.landmarks.face import Face
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search, Verdict
from mien_models.pipeline import Pipeline
from mien_models.visits.recogniser import Recogniser


@dataclass(frozen=True)
class Reading:
    trial: Trial
    face: Face | None
    template: bytes
    refusal: str | None
    """The code with which the photo was refused."""
    seconds: float


def read(
    pipeline: Pipeline, trial: Trial, photo: Photo, cues: Sequence[str] | None = None
) -> Reading:
    """As the service reads it. A probe's template can be ranked by default, and by these `cues`."""
    start = perf_counter()
    try:
        if trial.role == "enrol":
            found = pipeline.enrol(photo, trial.nose)
            template = pipeline.encode(found.picture, found.faces[0])
        else:
            found = pipeline.detect(photo, FaceQuery(trial.nose))
            recogniser = Recogniser(pipeline, Search(cues=cues), lambda *_: Verdict("unknown", []))
            template = recogniser.observe(found, found.faces[0]).template
    except PhotoRefused as refusal:
        return Reading(trial, None, b"", refusal.code, perf_counter() - start)
    return Reading(trial, found.in_photo(found.faces[0]), template, None, perf_counter() - start)


def enrol(pipeline: Pipeline, readings: Sequence[Reading]) -> dict[str, list[bytes]]:
    """Each subject's accepted templates, had all their photos come in one request."""
    subjects = defaultdict(list)
    for reading in readings:
        if reading.trial.role == "enrol" and reading.refusal is None:
            subjects[reading.trial.subject].append(reading)

    def accepted(own: list[Reading]) -> list[bytes]:
        refused = pipeline.matcher.outsiders([reading.template for reading in own], [])
        return [reading.template for index, reading in enumerate(own) if index not in refused]

    return {name: accepted(own) for name, own in subjects.items()}


def identify(
    pipeline: Pipeline, index: SubjectIndex, readings: Sequence[Reading], search: Search
) -> list[TrialResult]:
    """Every probe and stranger."""

    def outcome(reading: Reading) -> TrialResult:
        start = perf_counter()
        verdict = None if reading.refusal else pipeline.identify(reading.template, index, search)
        seconds = reading.seconds + perf_counter() - start
        if verdict is None or not verdict.ranking:
            return TrialResult(reading.trial, seconds=seconds)
        ranking = tuple(each.subject for each in verdict.ranking)
        named = verdict.named.subject if verdict.named else None
        return TrialResult(reading.trial, ranking, verdict.ranking[0].score, named, seconds)

    return [outcome(reading) for reading in readings if reading.trial.role != "enrol"]

"""A protocol answered as the service would answer it, without the service."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from mien_models.arrays import Array
from mien_models.evaluation.figures import Outcome
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.matching.decision import DEFAULT_MAX_FPIR, decide
from mien_models.matching.fusion import Matcher
from mien_models.pipeline import Pipeline

RANKS = 10


@dataclass(frozen=True)
class Reading:
    trial: Trial
    face: Face | None
    template: bytes
    refusal: str | None
    """The code with which the service would refuse the photo."""
    seconds: float


def read(model: Pipeline, trial: Trial, picture: Picture) -> Reading:
    start = perf_counter()
    face = model.locate(picture, trial.nose)
    if face is None:
        return Reading(trial, None, b"", "no_face", perf_counter() - start)
    enrolling = trial.role == "enrol"
    flaw = model.check(picture, face) if enrolling else None
    template = model.describe(picture, face, probe=not enrolling)
    return Reading(trial, face, template, flaw.code if flaw else None, perf_counter() - start)


def enrol(matcher: Matcher, readings: Sequence[Reading]) -> tuple[dict[str, Array], int]:
    """The people enrolled, and how many of their photos were rejected."""
    offered = [reading for reading in readings if reading.trial.role == "enrol"]
    templates = defaultdict(list)
    for reading in offered:
        if reading.refusal is None:
            templates[reading.trial.subject].append(reading.template)
    for photos in templates.values():
        for index in reversed(matcher.outsiders(photos, [])):
            del photos[index]
    gallery = {name: matcher.subject(photos) for name, photos in templates.items() if photos}
    return gallery, len(offered) - sum(map(len, templates.values()))


def identify(
    matcher: Matcher,
    gallery: Mapping[str, Array],
    readings: Sequence[Reading],
    cues: Sequence[str] | None = None,
    max_fpir: float = DEFAULT_MAX_FPIR,
) -> list[Outcome]:
    """Every probe and stranger against everybody, with no shortlist."""
    names, subjects = list(gallery), np.array(list(gallery.values()))

    def outcome(reading: Reading) -> Outcome:
        if reading.refusal or not names:
            return Outcome(reading.trial, seconds=reading.seconds)
        start = perf_counter()
        matches = matcher.rank(reading.template, subjects, len(subjects), cues, RANKS)
        ranking = tuple(names[match.index] for match in matches)
        named = ranking[0] if decide([m.score for m in matches], max_fpir) == "match" else None
        seconds = reading.seconds + perf_counter() - start
        return Outcome(reading.trial, ranking, matches[0].score, named, seconds)

    return [outcome(reading) for reading in readings if reading.trial.role != "enrol"]

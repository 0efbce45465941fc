"""The `hybrid` version: a flexible one with a pretrained detector and embedder."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np

from mien_models.checks.quality_check import QualityCheck
from mien_models.cues.encoder import HybridEncoder
from mien_models.detection.detections import FaceQuery
from mien_models.detection.spring.detector import SpringDetector
from mien_models.detection.yunet import YuNetDetector
from mien_models.errors import DataError, ModelError
from mien_models.imaging.picture import Picture
from mien_models.matching.fusion import FusionMatcher
from mien_models.matching.hybrid import HybridMatcher
from mien_models.networks.chips import ARCFACE_CHIP
from mien_models.networks.embedder import Embedder, PixelFormat
from mien_models.networks.rewriting import streamlined
from mien_models.networks.runtime import Network
from mien_models.networks.yunet_graph import yunet_of
from mien_models.pipeline import Pipeline
from mien_models.versions.calibration_faces import CREDIT, CalibrationFace
from mien_models.versions.embedder_calibration import CalibratedEmbedder, calibrate, made_stricter
from mien_models.versions.embedder_quantising import quantised
from mien_models.versions.face_pairs import EmbeddedFaces

LEAST_CONFIDENCE = 0.7
"""To be enrolled. It can be lower than flexible's, because a network has seen the face too."""
LEAST_RANK_1 = 0.7
"""On the calibration faces, most of which are turned 45 degrees from the one that is enrolled."""
UNUSUAL_FEED = 1.05
"""By how much blue-first pixels must do better than red-first ones: the two differ little."""
FEED_TRIAL = 48
MIN_PEOPLE = 5
MAX_PHOTOS = 600


def with_yunet(flexible: Pipeline, graph: bytes) -> Pipeline:
    return replace(flexible, detector=YuNetDetector(yunet_of(graph), flexible.detector))


def with_embedder(
    base: Pipeline,
    graph: bytes,
    faces: Sequence[CalibrationFace],
    photos: Iterable[tuple[str, Picture]] | None = None,
) -> Pipeline:
    """With an ONNX embedder of 112x112 faces, calibrated on `faces`.

    `photos`, with who each shows, can only make the version stricter. Nothing of them is kept.
    """
    embedder = quantised(_best_fed(Network(streamlined(graph)), faces[:FEED_TRIAL]), graph, faces)
    calibrated = calibrate(embedder, faces)
    if calibrated.measured.rank_1 < LEAST_RANK_1:
        raise ModelError(
            f"The embedder cannot tell people apart: {calibrated.measured}. It may expect another "
            "alignment than ArcFace's five points, or pixels that are normalised in another way."
        )
    notes = [f"The embedder takes {embedder.feed}."]
    if photos is not None:
        calibrated, measured = made_stricter(calibrated, _labelled(base, embedder, photos))
        notes.append(f"On the operator's people: {measured}.")
    return annotated(assemble_hybrid(base, calibrated), notes=notes)


def assemble_hybrid(base: Pipeline, calibrated: CalibratedEmbedder) -> Pipeline:
    appearance, cue = base.matcher, calibrated.cue
    assert isinstance(appearance, FusionMatcher) and isinstance(base.check, QualityCheck)
    alone = isinstance(base.detector, SpringDetector)
    check = base.check if alone else replace(base.check, min_confidence=LEAST_CONFIDENCE)
    encoder = HybridEncoder(cue, appearance.encoder)
    matcher = HybridMatcher(cue, appearance, calibrated.strangers)
    cues = *(each.name for each in appearance.encoder.cues), cue.name
    card = replace(base.card, kind="hybrid", cues=cues)
    return annotated(
        replace(base, card=card, check=check, encoder=encoder, matcher=matcher),
        credits=[CREDIT],
        notes=[f"On the calibration faces: {calibrated.measured}."],
    )


def annotated(
    pipeline: Pipeline, licence: str = "", credits: Sequence[str] = (), notes: Sequence[str] = ()
) -> Pipeline:
    """With more on its card."""
    card = pipeline.card
    longer = replace(
        card,
        licence="; ".join(filter(None, (card.licence, licence))),
        credits=(*card.credits, *credits),
        notes="\n".join([card.notes, *notes]).strip(),
    )
    return replace(pipeline, card=longer)


def hash_note(name: str, data: bytes) -> str:
    return f"{name}: SHA-256 {hashlib.sha256(data).hexdigest()}"


def _best_fed(network: Network, faces: Sequence[CalibrationFace]) -> Embedder:
    """Nothing in an ONNX file says how it wants its pixels."""

    def merit(feed: PixelFormat) -> float:
        contrast = EmbeddedFaces.of(Embedder(network, ARCFACE_CHIP, feed), faces).contrast
        return contrast / UNUSUAL_FEED if feed.blue_first else contrast

    return Embedder(network, ARCFACE_CHIP, max(_feeds(network), key=merit))


def _feeds(network: Network) -> Iterator[PixelFormat]:
    shape, side = network.session.input_shape, ARCFACE_CHIP.side
    for planar, wanted in ((True, (1, 3, side, side)), (False, (1, side, side, 3))):
        if len(shape) == 4 and all(
            size == right or not isinstance(size, int)
            for size, right in zip(shape, wanted, strict=True)
        ):
            ranges = (0, 255), (-1, 1), (0, 1)
            return (
                PixelFormat(*ends, blue, planar) for ends, blue in product(ranges, (False, True))
            )
    raise ModelError(f"The embedder must take one colour image of {side}x{side}, not {shape}.")


def _labelled(
    pipeline: Pipeline, embedder: Embedder, photos: Iterable[tuple[str, Picture]]
) -> list[CalibrationFace]:
    numbers: dict[str, int] = {}
    faces = []
    for name, picture in islice(photos, MAX_PHOTOS):
        for face in pipeline.find(picture, FaceQuery())[:1]:
            number, points = numbers.setdefault(name, len(numbers)), face.alignment_points
            pose = embedder.chip.pose(points)
            inside = {name: pose.inverse()(point) for name, point in points.items()}
            chip = Picture(embedder.chip.cut(picture, pose))
            faces.append(CalibrationFace(chip, inside, (number, number)))
    if (enough := int(np.sum(np.bincount([face.people[0] for face in faces]) > 1))) < MIN_PEOPLE:
        raise DataError(
            f"Calibration needs {MIN_PEOPLE} people with two usable photos each; it found {enough}."
        )
    return faces

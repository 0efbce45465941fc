"""Reading models of revision 3. Most of their components are still those of this release."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mien_models.arrays import Array
from mien_models.bundle.components import MANIFEST, component, unpack
from mien_models.cues.encoder import CueEncoder
from mien_models.detection.yunet import YuNetDetector
from mien_models.matching.fusion import FusionMatcher
from mien_models.matching.mahalanobis import MahalanobisMatcher
from mien_models.networks.embedder import Embedder
from mien_models.networks.yunet_graph import yunet_of
from mien_models.pipeline import Pipeline
from mien_models.versions.calibration_faces import shipped_faces
from mien_models.versions.embedder_calibration import calibrate
from mien_models.versions.hybrid import assemble_hybrid
from mien_models.versions.paper import STRANGERS


@component("embedding-cue", "embedder")
@dataclass(frozen=True)
class _EmbeddingCue:
    embedder: Embedder


@component("score-normaliser", "")
@dataclass(frozen=True)
class _ScoreNormaliser:
    """Nothing of it is kept."""


@component("stranger-model", "")
@dataclass(frozen=True)
class _PaperStrangers:
    """Nothing of it is kept."""


def read_revision_3(arrays: Mapping[str, Array]) -> Pipeline:
    pipeline = unpack(Pipeline, arrays)
    matcher, detector = pipeline.matcher, pipeline.detector
    if isinstance(detector, YuNetDetector):
        network = yunet_of(detector.network.network.graph)
        pipeline = replace(pipeline, detector=replace(detector, network=network))
    if isinstance(matcher, MahalanobisMatcher):
        return replace(pipeline, matcher=replace(matcher, strangers=STRANGERS))
    if not isinstance(matcher, FusionMatcher):
        return pipeline
    cues: tuple[Any, ...] = matcher.encoder.cues
    if not isinstance(cues[-1], _EmbeddingCue):
        return pipeline
    # Its calibration cannot be converted, so the same network is calibrated again. The prior level
    # holds only what an operator's own people added.
    calibrated = calibrate(cues[-1].embedder, shipped_faces())
    stored = json.loads(arrays[MANIFEST].tobytes())["matcher"]["cue_calibrations"]["embedding"]
    level = calibrated.strangers.prior_level + max(stored["prior_level"], 0)
    calibrated = replace(calibrated, strangers=replace(calibrated.strangers, prior_level=level))
    appearance = replace(matcher, encoder=CueEncoder(cues[:-1]))
    return assemble_hybrid(replace(pipeline, matcher=appearance), calibrated)

"""A `hybrid` version on dlib's networks, whose weights are in the public domain."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mien_models.detection.fallback import FallbackDetector
from mien_models.detection.mmod import Mmod
from mien_models.detection.spring.detector import SpringDetector
from mien_models.networks.chips import DLIB_CHIP
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.dlib.graphs import write_detector, write_resnet
from mien_models.networks.dlib.layers import read_detector, read_resnet
from mien_models.networks.dlib.quantising import build_network
from mien_models.networks.embedder import Embedder
from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET, WeightFile
from mien_models.pipeline import Pipeline
from mien_models.versions.calibration_faces import CalibrationFace
from mien_models.versions.embedder_calibration import calibrate
from mien_models.versions.hybrid import assemble_hybrid

QUANTISER_SAMPLES = 32


def with_dlib(
    flexible: Pipeline, files: Mapping[WeightFile, bytes], faces: Sequence[CalibrationFace]
) -> Pipeline:
    samples = faces[:: len(faces) // QUANTISER_SAMPLES]
    chips = [DLIB_CHIP.cut(face.picture, DLIB_CHIP.pose(face.points)) for face in samples]
    scenes = [np.ascontiguousarray(face.picture.pixels) for face in samples]
    embedder = Embedder(
        build_network(write_resnet, read_resnet(files[RESNET]), chips),
        DLIB_CHIP,
        predictor=FivePoints.read(files[PREDICTOR]),
    )
    mmod = Mmod(build_network(write_detector, read_detector(files[DETECTOR]), scenes))
    return assemble_dlib(flexible, embedder, mmod, faces)


def assemble_dlib(
    flexible: Pipeline, embedder: Embedder, mmod: Mmod, faces: Sequence[CalibrationFace]
) -> Pipeline:
    assert isinstance(flexible.detector, SpringDetector) and embedder.predictor
    detector = FallbackDetector(flexible.detector, mmod, embedder.predictor)
    return assemble_hybrid(replace(flexible, detector=detector), calibrate(embedder, faces))

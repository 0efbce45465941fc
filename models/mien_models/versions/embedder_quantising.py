"""An embedder in 8-bit integers, whose ranges are those of the calibration faces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mien_models.networks.chips import Occlusion
from mien_models.networks.degradation import degraded, wearing
from mien_models.networks.embedder import Embedder
from mien_models.networks.quantising import with_integers
from mien_models.versions.calibration_faces import CalibrationFace

FACES = 16
BLUR, LIGHT = 0.06, 0.4


def quantised(embedder: Embedder, graph: bytes, faces: Sequence[CalibrationFace]) -> Embedder:
    """`graph` is its file. Each face is also seen covered and degraded, as probes may be."""
    assert embedder.feed
    chip, rng, samples = embedder.chip, np.random.default_rng(0), []
    for face in faces[:: max(1, len(faces) // FACES)]:
        bare = embedder.cut(face.picture, face.points, Occlusion.WHOLE)
        covered = (wearing(chip, bare, each, rng) for each in (Occlusion.MASKED, Occlusion.SHADED))
        samples += [bare, bare[:, ::-1], degraded(chip, bare, BLUR, LIGHT, rng), *covered]
    network = with_integers(embedder.network, graph, list(map(embedder.feed, samples)))
    return replace(embedder, network=network)

"""The `flexible` version: the spring detector, cascaded regression and three appearance cues."""

import numpy as np

from mien_models.appearance.coding import Coder
from mien_models.arrays import Floats
from mien_models.bundle.card import Card
from mien_models.checks.quality_check import QualityCheck
from mien_models.cues.cue import Cue
from mien_models.cues.encoder import CueEncoder
from mien_models.detection.spring.detector import SpringDetector
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.matching.calibration import Calibration
from mien_models.matching.decision_rule import ThresholdRule
from mien_models.matching.fusion import FusionMatcher
from mien_models.pipeline import Pipeline

CUE_CORRELATION = 0.5
"""Between two appearance cues' evidence about strangers."""


def cue_correlations(count: int) -> Floats:
    return CUE_CORRELATION + (1 - CUE_CORRELATION) * np.eye(count)


def assemble_flexible(
    card: Card,
    coder: Coder,
    detector: SpringDetector,
    fitter: CascadeFitter,
    check: QualityCheck,
    cues: tuple[Cue, ...],
    calibration: Calibration,
) -> Pipeline:
    encoder = CueEncoder(cues)
    correlations = cue_correlations(len(cues))
    matcher = FusionMatcher(encoder, calibration, {}, {"grey": 2048}, 64, correlations)
    return Pipeline(
        card,
        fitter.shape,
        coder,
        detector,
        fitter,
        check,
        encoder,
        matcher,
        ThresholdRule(),
    )

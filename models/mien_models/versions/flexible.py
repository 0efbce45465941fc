"""The `flexible` version: the spring detector, cascaded regression and three appearance cues."""

from mien_models.appearance.coding import Coder
from mien_models.bundle.card import Card
from mien_models.checks.quality_check import QualityCheck
from mien_models.cues.blocks import BlockCue
from mien_models.cues.encoder import CueEncoder
from mien_models.detection.spring.detector import SpringDetector
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.matching.decision_rule import ThresholdRule
from mien_models.matching.fusion import FusionMatcher
from mien_models.matching.strangers import StrangerModel
from mien_models.pipeline import Pipeline


def assemble_flexible(
    card: Card,
    coder: Coder,
    detector: SpringDetector,
    fitter: CascadeFitter,
    check: QualityCheck,
    cues: tuple[BlockCue, ...],
    strangers: StrangerModel,
) -> Pipeline:
    encoder = CueEncoder(cues)
    matcher = FusionMatcher(encoder, strangers)
    return Pipeline(
        card, fitter.shape, coder, detector, fitter, check, encoder, matcher, ThresholdRule()
    )

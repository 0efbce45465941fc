"""The `paper` version: the system of Lanitis, Taylor and Cootes, behind a face detector."""

from dataclasses import replace

from mien_models.bundle.card import Card
from mien_models.cues.paper import PaperEncoder
from mien_models.landmarks.active_shape import ActiveShapeFitter
from mien_models.matching.mahalanobis import CueScale, MahalanobisMatcher
from mien_models.matching.strangers import StrangerModel
from mien_models.pipeline import Pipeline

CUES = {
    "shape": CueScale(weight=0.3, stranger_mean=0.1, stranger_deviation=0.23),
    "grey": CueScale(weight=1, stranger_mean=0.17, stranger_deviation=0.105),
    "profiles": CueScale(weight=1, stranger_mean=0.13, stranger_deviation=0.1),
}
STRANGERS = StrangerModel(10, prior_level=0, prior_people=1.6, spread=1.17, doubt=0.5)


def assemble_paper(
    card: Card, base: Pipeline, fitter: ActiveShapeFitter, encoder: PaperEncoder
) -> Pipeline:
    """The detector, the check, the decision rule and the coder are those of `base`."""
    matcher = MahalanobisMatcher(encoder, CUES, STRANGERS)
    return replace(
        base, card=card, shape=fitter.shape, fitter=fitter, encoder=encoder, matcher=matcher
    )

"""Reading models of revision 2, whose arrays are named by their path in one fixed structure.

That revision kept its fusion weights and calibration in code, so they stand here.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import numpy as np

from mien_models.appearance.coding import Coder, GreyModel
from mien_models.arrays import Array
from mien_models.bundle.card import Card
from mien_models.checks.quality_check import QualityCheck
from mien_models.cues.blocks import BlockMetric
from mien_models.cues.grey import GreyCue, LightFilter
from mien_models.cues.profiles import ProfileCue
from mien_models.cues.shape import ShapeCue
from mien_models.detection.mmod import Mmod
from mien_models.detection.spring.detector import SpringDetector
from mien_models.detection.spring.global_template import GlobalTemplate
from mien_models.detection.spring.parts import Part
from mien_models.landmarks.cascade import Stage
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.landmarks.fit_classifier import FitClassifier
from mien_models.landmarks.profiles import ProfileModel
from mien_models.landmarks.scheme import Scheme
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.matching.strangers import StrangerModel
from mien_models.networks.chips import Chip
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.embedder import Embedder, PixelFormat
from mien_models.networks.runtime import Network, Quantised
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.linear import LinearMap
from mien_models.pipeline import Pipeline
from mien_models.versions.calibration_faces import shipped_faces
from mien_models.versions.dlib import assemble_dlib
from mien_models.versions.embedder_calibration import calibrate
from mien_models.versions.flexible import assemble_flexible
from mien_models.versions.hybrid import assemble_hybrid

_DETECTOR_THRESHOLDS = (-0.5, 0, 7, 0.7, 4, -2.5, 10)
_STRANGERS = StrangerModel(15, prior_level=1.1, prior_people=14, spread=1.06, doubt=0.35)


@dataclass(frozen=True)
class _Node:
    stored: Mapping[str, Array]
    path: str

    def __truediv__(self, name: object) -> "_Node":
        return _Node(self.stored, f"{self.path}.{name}")

    def __bool__(self) -> bool:
        return any(name.startswith(f"{self.path}.") for name in self.stored)

    def items(self) -> list["_Node"]:
        return list(takewhile(bool, (self / index for index in count())))

    def arrays(self, names: str) -> Any:
        return [self.stored[f"{self.path}.{name}"] for name in names.split()]

    def values(self, names: str) -> Any:
        return [_frozen(json.loads(array.tobytes())) for array in self.arrays(names)]


def read_revision_2(arrays: Mapping[str, Array]) -> Pipeline:
    model = _Node(arrays, "model")
    card = Card(*(model / "card").values("kind revision cues licence credits notes"))
    shape = _shape_model(model / "finder.shape")
    spring = SpringDetector(_global_template(model / "finder.template"), *_DETECTOR_THRESHOLDS)
    cues = (
        ShapeCue(*_block_cue(model / "shape_cue", 0.15, 0.23, 2.35)),
        GreyCue(*_block_cue(model / "grey_cue", 1, 0.057, 2.7), LightFilter(0.5, 15, 21), None),
        ProfileCue(
            *_block_cue(model / "profile_cue", 0.3, 0.08, 3), _profiles(model / "profile_cue")
        ),
    )
    coder = Coder(shape, _grey_model(model / "grey_model"))
    fitter = _fitter(model / "finder", shape)
    flexible = assemble_flexible(card, coder, spring, fitter, QualityCheck(), cues, _STRANGERS)
    if not (cue := model / "embedding_cue"):
        return flexible
    # Its calibration cannot be converted, so the same networks are calibrated again.
    embedder = _embedder(cue / "embedder")
    if detector := model / "detector":
        mmod = Mmod(_network(detector / "network"))
        return assemble_dlib(flexible, embedder, mmod, shipped_faces())
    return assemble_hybrid(flexible, calibrate(embedder, shipped_faces()))


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(item) for name, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _flexible(node: _Node) -> FlexibleModel:
    return FlexibleModel(*(node / "flexible").arrays("mean modes variances"))


def _discriminant(node: _Node) -> Discriminant:
    return Discriminant(*node.arrays("functions separations"))


def _trees(node: _Node) -> BoostedTrees:
    return BoostedTrees(*node.arrays("features thresholds leaves floors"))


def _shape_model(node: _Node) -> ShapeModel:
    scheme = Scheme(*(node / "scheme").values("contours mirror points regions"))
    return ShapeModel(scheme, _flexible(node), *node.arrays("anchors"))


def _global_template(node: _Node) -> GlobalTemplate:
    def part(own: _Node) -> Part:
        (rest, stiffness), (parent,) = own.arrays("rest stiffness"), own.values("parent")
        return Part(rest, _trees(own / "fitness"), parent, stiffness)

    parts = tuple(map(part, (node / "parts").items()))
    return GlobalTemplate(_trees(node / "whole"), parts, *node.arrays("nose"))


def _fitter(node: _Node, shape: ShapeModel) -> CascadeFitter:
    def stage(own: _Node) -> Stage:
        visibility, step = (
            LinearMap(*(own / name).arrays("weights scales offsets"))
            for name in ("visibility", "step")
        )
        return Stage(own.values("width")[0], visibility, step, *own.arrays("moves"))

    visibility = tuple(map(_trees, (node / "inspector.seen").items()))
    classifier = FitClassifier(_trees(node / "inspector.face"), visibility)
    return CascadeFitter(shape, tuple(map(stage, (node / "stages").items())), classifier, 10, 3)


def _block_cue(
    cue: _Node, weight: float, origin: float, unit: float
) -> tuple[BlockMetric, float, float, float]:
    """`unit` is a multiple of the deviation that the model found among its own strangers.

    It has no reflection, so a face stands for its own mirror image.
    """
    node = cue / "metric"
    pca, functions = _flexible(node), _discriminant(node / "discriminant").functions
    blocks, k, _ = functions.shape
    reflection = np.tile(np.eye(k, dtype=np.float16), (blocks, 1, 1))
    metric = BlockMetric(
        pca.mean, functions @ pca.modes, np.arange(blocks), reflection, *node.arrays("common")
    )
    return metric, weight, origin, unit * node.values("stranger_deviation")[0]


def _profiles(cue: _Node) -> ProfileModel:
    node = cue / "local"
    return ProfileModel(node.values("step")[0], _flexible(node), *node.arrays("usual_residuals"))


def _grey_model(node: _Node) -> GreyModel:
    shape, grey = (_discriminant(node / f"{half}_discriminant") for half in ("shape", "grey"))
    return GreyModel(_flexible(node), shape, grey, *node.arrays("front"))


def _network(node: _Node) -> Network:
    quantised = None
    if fast := node / "quantised":
        graph, trial, answer = fast.arrays("graph trial answer")
        quantised = Quantised(graph.tobytes(), trial, answer)
    return Network(node.arrays("graph")[0].tobytes(), quantised)


def _feed(node: _Node) -> PixelFormat:
    signed, blue_first, planar = node.values("signed blue_first planar")
    black, white = (-1, 1) if signed else (0, 255)
    return PixelFormat(black, white, blue_first, planar)


def _embedder(node: _Node) -> Embedder:
    feed, predictor = node / "feed", node / "predictor"
    trees = "start anchors offsets pairs thresholds leaves"
    return Embedder(
        _network(node / "network"),
        Chip(*(node / "chip").values("side places pupils")),
        _feed(feed) if feed else None,
        FivePoints(*predictor.arrays(trees)) if predictor else None,
    )
